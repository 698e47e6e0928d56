datasource "accounts" {
  delivery = "snapshot"
  csv { path = "data/accounts.csv" }
  fields {
    account = string
    name    = string
  }
}

master_data "account" {
  key         = [account]
  fields_from = datasource.accounts
}

dtp "accounts" {
  from = datasource.accounts
  to   = master_data.account
}

datasource "rates" {
  delivery = "delta"
  csv { path = "data/rates_*.csv" }
  fields {
    currency   = string
    valid_from = date
    rate       = decimal(9, 5)
  }
}

master_data "rate" {
  description = "Euros for one unit of a currency, from a day until the next rate."
  key         = [currency]
  valid_from  = valid_from
  fields_from = datasource.rates
}

dtp "rates" {
  from = datasource.rates
  to   = master_data.rate
}
