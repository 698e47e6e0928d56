datasource "a" {}

cube "b" {
  characteristics {}
}

dso {}

locals "c" {}

datasource "d" {
  delivery = "delta"
  csv { path = "in.csv" }
  json { path = "in.json" }
  fields { id = integer }
}

dtp "e" {
  from = "dso.orders"
}
