
datasource "moves" {
  delivery = "delta"
  csv { path = "inbox/moves_*.csv" }
  fields_from = master_data.customer
}

dtp "moves" {
  from = datasource.moves
  to   = master_data.customer
}

cube "regions" {
  characteristics {
    calmonth = integer
    region   = string
  }
  key_figures { amount = decimal(15, 2) }
}

dtp "regions" {
  from = dso.orders
  to   = cube.regions
  lookup "buyer" {
    from = master_data.customer
    on   = { customer = src.customer }
  }
  rules {
    calmonth = calmonth(src.order_date)
    region   = lookup.buyer.region
  }
}
