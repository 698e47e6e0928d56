variable "folder" { default = "data" }

datasource "plants" {
  delivery = "snapshot"
  csv { path = "${var.folder}/plants.csv" }
  fields {
    plant   = string(4)
    country = string
  }
}

datasource "countries" {
  delivery = "snapshot"
  csv { path = "${var.folder}/countries.csv" }
  fields {
    country = string
    tax     = decimal(3, 2)
  }
}

datasource "orders" {
  delivery = "delta"
  csv { path = "${var.folder}/orders_*.csv" }
  fields {
    id     = integer
    plant  = string
    net    = decimal(9, 2)
    status = string
  }
}

master_data "plant" {
  key         = [plant]
  fields_from = datasource.plants
}

master_data "country" {
  key         = [country]
  fields_from = datasource.countries
}

dso "orders" {
  semantic_key = [id]
  fields_from  = datasource.orders
  fields {
    tax   = decimal(15, 4)
    plant = master_data.plant
  }
}

cube "taxes" {
  characteristics { plant = string }
  key_figures { tax = decimal(15, 4) }
}

view "top" {
  sql = "SELECT max(tax) AS tax FROM ${cube.taxes}"
  fields { tax = decimal(15, 4) }
}

dtp "a_taxes" {
  from   = dso.orders
  to     = cube.taxes
  filter = src.status != "draft"
}

dtp "orders" {
  from = datasource.orders
  to   = dso.orders
  lookup "site" {
    from = master_data.plant
    on   = { plant = src.plant }
  }
  lookup "land" {
    from = master_data.country
    on   = { country = lookup.site.country }
  }
  rules { tax = src.net * lookup.land.tax }
}

dtp "plants" {
  from = datasource.plants
  to   = master_data.plant
}

dtp "countries" {
  from = datasource.countries
  to   = master_data.country
}

export "top" {
  from = view.top
  csv { path = "out/top.csv" }
}

chain "load" { steps = [datasource.orders, dso.orders] }

chain "nightly" { steps = [chain.load, replay(dtp.orders), prune(datasource.orders, "30d")] }
