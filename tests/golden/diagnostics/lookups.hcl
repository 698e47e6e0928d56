view "plants" {
  sql = "SELECT DISTINCT plant FROM ${dso.items}"
  fields { plant = string }
}

dso "priced" {
  semantic_key = [order_no, item]
  fields_from  = datasource.items
}

dtp "priced" {
  from = datasource.items
  to   = dso.priced
  lookup "half_key" {
    from = dso.items
    on   = { order_no = src.order_no }
  }
  lookup "no_day" {
    from = master_data.price
    on   = { plant = src.plant }
  }
  lookup "timeless" {
    from  = dso.items
    on    = { order_no = src.order_no, itme = src.item }
    as_of = src.day
  }
  lookup "keyless" {
    from = view.plants
    on   = { plant = src.plant }
  }
}
