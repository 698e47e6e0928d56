variable "unset" { type = string }

variable "rate" {
  type    = decimal(4, 2)
  default = 0.125
}

locals {
  a = local.b
  b = local.a
}

datasource "files" {
  delivery    = "detla"
  description = local.a
  csv {
    path      = data
    delimiter = "||"
    footer    = -1
  }
  fields {
    name = { type = string, format = "DD.MM.YYYY" }
  }
}

datasource "table" {
  delivery    = "delta"
  allow_empty = true
  database {
    url   = "oracle://scott:tiger@localhost/erp"
    table = "orders"
  }
  fields { id = integer }
}

export "twice" {
  from = dso.items
  csv { path = "prices.csv" }
}

chain "nightly" {
  steps = [compress(dso.items), prune(dso.items, "a month"), chain.nightly]
}

moved {
  from = dso.items
  to   = dso.lines
}
