datasource "a" {
  delivery = "delta"
  csv { path = "a.csv", delimiter = ";" }
  fields { name = string }
}
