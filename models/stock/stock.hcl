datasource "stock" {
  description = "Each file is the whole stock of the plants that it names."
  delivery    = "snapshot"
  selection   = [plant]
  csv { path = "data/stock.csv" }
  fields {
    plant    = string
    material = string
    quantity = integer
  }
}

cube "stock" {
  characteristics {
    plant    = string
    material = string
  }
  key_figures { quantity = integer }
}

dtp "stock" {
  from               = datasource.stock
  to                 = cube.stock
  delete_overlapping = true # the default from a snapshot
  only_once          = true # an undone snapshot is not fetched again
}

chain "stock" {
  steps = [datasource.stock, dtp.stock]
}
