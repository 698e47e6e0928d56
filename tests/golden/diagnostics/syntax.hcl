datasource "a" {
  delivry = "delta"
  csv { path = "a.csv" }
  fields {
    Name   = string
    amount = decimal(40, 2)
    day    = datetime
  }
}

cube "c" {
  characteristics { plant = string }
  key_figures { items = integer }
}

dtp "traps" {
  from = dso.items
  to   = cube.c
  rules {
    items = src.item-1
    plant = { 01 = "a" }[src.plant]
  }
}
