dso "orders" {
  semantic_key = [order_no]
  sequence     = day
  fields {
    order_no = string
    day      = date
  }
}

dtp "orders" {
  from      = dso.items
  to        = dso.orders
  only_once = true
}

view "plants" {
  sql = "SELECT plant, count(*) AS items FROM ${dso.items} GROUP BY plant"
  fields {
    plant = string
    items = integer
  }
}

cube "plants" {
  characteristics { plant = string }
  key_figures { items = integer }
}

dtp "plants" {
  from = view.plants
  to   = cube.plants
  mode = "delta"
  rules { items = max(src.items) }
}
