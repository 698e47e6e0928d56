datasource "stock" {
  delivery = "snapshot"
  csv { path = "in.csv" }
  fields {
    plant  = string
    amount = decimal(15, 2)
  }
}

master_data "m" {
  key         = [plant]
  fields_from = datasource.stock
}

dtp "summed" {
  from = datasource.stock
  to   = master_data.m
  rules { amount = sum(src.amount) }
}

cube "c" {
  characteristics { plant = string }
  key_figures { amount = decimal(15, 2) }
}

dtp "together" {
  from               = datasource.stock
  to                 = cube.c
  request_by_request = false
}

dtp "once" {
  from      = datasource.items
  to        = cube.c
  mode      = "full"
  only_once = true
}
