# Materials and customers. A DataSource reads files, and a DTP moves its records into a target.

datasource "materials" {
  delivery = "delta" # each file has only what is new or changed
  csv { path = "data/materials_*.csv" }
  fields {
    material  = string
    name      = string
    unit_cost = decimal(10, 2)
  }
}

master_data "material" {
  key         = [material]
  fields_from = datasource.materials
}

dtp "materials" {
  from = datasource.materials
  to   = master_data.material
}

datasource "customers" {
  delivery = "delta"
  csv { path = "data/customers_*.csv" }
  fields {
    customer = string
    name     = string
    region   = string
  }
}

master_data "customer" {
  key         = [customer]
  fields_from = datasource.customers
}

dtp "customers" {
  from = datasource.customers
  to   = master_data.customer
}
