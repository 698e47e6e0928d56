dos "a" {}

dtp "a" {
  from = datasource.items
  to   = dso.a
}

dtp "c" {
  from  = datasource.items
  to    = cube.sales
  rules = { id = 1 }
  filter {}
  colour = "red"
}
