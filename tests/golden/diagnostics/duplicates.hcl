locals { x = 1 }
locals { x = 2 }

dso "t" {
  semantic_key = [item]
  fields { item = integer }
}

dtp "t" {
  from = datasource.items
  to   = dso.t
  lookup "o" {
    from = dso.items
    on   = { order_no = src.order_no, item = src.item }
  }
  lookup "o" {
    from = dso.items
    on   = { order_no = src.order_no, item = src.item }
  }
  check "c" { condition = true }
  check "c" { condition = true }
}

warehouse {}

warehouse {
  duckdb {}
}
