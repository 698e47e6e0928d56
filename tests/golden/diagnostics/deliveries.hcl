datasource "a" {
  delivery = "snapshots"
  csv { path = "in.csv" }
  fields { id = integer }
}

datasource "b" {
  delivery    = "delta"
  selection   = [id]
  allow_empty = true
  csv { path = "in.csv" }
  fields { id = integer }
}

datasource "c" {
  delivery    = "snapshot"
  reuse_names = true
  csv { path = "in.csv" }
  fields { id = integer }
}

datasource "d" {
  delivery = null
  csv { path = "in.csv" }
  fields { id = integer }
}

datasource "e" {
  delivery = delta
  csv { path = "in.csv" }
  fields { id = integer }
}

variable "secret" { default = env("SECRET") }
