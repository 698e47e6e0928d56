datasource "stock" {
  delivery  = "snapshot"
  selection = [plant]
  csv { path = "stock.csv" }
  fields_from = datasource.prices
}

cube "stock" {
  characteristics { plant = string }
  key_figures { price = decimal(15, 2) }
}

dtp "selection_not_copied" {
  from = datasource.stock
  to   = cube.stock
  rules { plant = upper(src.plant) }
}

dtp "full_snapshots" {
  from = datasource.stock
  to   = cube.stock
  mode = "full"
}

dtp "delta_deletes" {
  from               = datasource.items
  to                 = cube.stock
  delete_overlapping = true
  record_mode        = src.mode
  rules { price = abs(src.amount) }
}

dso "totals" {
  semantic_key = [order_no]
  sequence     = day
  fields {
    order_no = string
    day      = date
    amount   = decimal(15, 2)
    weight   = float
  }
}

dtp "totals" {
  from = datasource.items
  to   = dso.totals
  rules {
    amount = sum(src.amount)
    weight = sum(src.amount)
  }
  errors {
    max            = "many"
    semantic_group = [plant]
  }
}
