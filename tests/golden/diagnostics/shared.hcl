# A sound model that every case builds on.

datasource "items" {
  delivery = "delta"
  csv { path = "items_*.csv" }
  fields {
    order_no = string
    item     = integer
    plant    = string
    day      = date
    amount   = decimal(15, 2)
    mode     = string
  }
}

dso "items" {
  semantic_key = [order_no, item]
  fields_from  = datasource.items
}

dtp "items" {
  from = datasource.items
  to   = dso.items
}

datasource "prices" {
  delivery = "snapshot"
  csv { path = "prices.csv" }
  fields {
    plant = string
    day   = date
    price = decimal(9, 2)
  }
}

master_data "price" {
  key         = [plant]
  valid_from  = day
  fields_from = datasource.prices
}

dtp "prices" {
  from = datasource.prices
  to   = master_data.price
}
