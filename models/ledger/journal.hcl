datasource "journal" {
  delivery = "delta"
  csv { path = "data/journal_*.csv" }
  fields {
    document  = string
    line      = integer
    posted_on = date
    account   = string
    currency  = string
    amount    = decimal(15, 2) # debits are positive
  }
}

dso "journal" {
  semantic_key = [document, line]
  fields_from  = datasource.journal
  fields {
    account = { type = master_data.account, required = true }
    euros   = { type = decimal(15, 2), required = true }
  }
}

dtp "journal" {
  from = datasource.journal
  to   = dso.journal

  lookup "exchange" {
    from  = master_data.rate
    on    = { currency = src.currency }
    as_of = src.posted_on
  }
  rules {
    euros = round(src.amount * lookup.exchange.rate, 2)
  }
  errors {
    semantic_group = [document] # a document posts whole or not at all
  }
}
