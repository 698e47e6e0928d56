view "v" {
  sql = "SELECT 1"
  fields { id = integer }
}

datasource "s" {
  delivery = "delta"
  csv { path = "inbox/**/*.csv" }
  fields { id = integer }
}

export "a" {
  from = view.v
  mode = "delta"
  csv { path = "out.csv" }
}

export "b" {
  from = dso.items
  json { path = "./out.csv" }
}

export "c" {
  from = dso.items
  csv { path = "inbox/2024/all.csv" }
}

export "d" {
  from = dso.items
}

export "e" {
  from = dtp.items
  csv { path = "out/" }
}
