view "b" {
  sql = "SELECT 1 FROM ${datasource.items}"
  fields { id = integer }
}

view "c" {
  sql = "SELECT 1; SELECT 2"
  fields { id = integer }
}

view "d" {
  sql = "DELETE FROM ${dso.items}"
  fields { id = integer }
}

view "e" {
  sql = "SELECT ${var.id}"
  fields { id = integer }
}

view "f" {
  sql = "SELECT item FROM history.items"
  fields { id = integer }
}

view "g" {
  sql = "SELECT item FROM \"dso\".\"items\""
  fields { id = integer }
}

view "sound" {
  sql = "SELECT item /* ; */ FROM ${dso.items} WHERE plant <> 'dso.items;';"
  fields { id = integer }
}
