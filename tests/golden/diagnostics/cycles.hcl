dso "running" {
  semantic_key = [order_no, item]
  fields_from  = datasource.items
}

dtp "running" {
  from = datasource.items
  to   = dso.running
  lookup "before" {
    from = dso.running
    on   = { order_no = src.order_no, item = src.item }
  }
}

master_data "employee" {
  key = [id]
  fields {
    id      = string
    manager = master_data.employee
  }
}

view "a" {
  sql = "SELECT x FROM ${view.b}"
  fields { x = integer }
}

view "b" {
  sql = "SELECT x FROM ${view.a} UNION ALL SELECT item FROM dso.items"
  fields { x = integer }
}
