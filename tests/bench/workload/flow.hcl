datasource "flow" {
  delivery = "delta"
  csv { path = "inbox/flow_*.csv" }
  fields {
    id     = integer
    name   = string
    amount = decimal(15, 2)
  }
}

dso "flow" {
  semantic_key = [id]
  fields_from  = datasource.flow
}

dtp "flow" {
  from = datasource.flow
  to   = dso.flow
  rules { name = upper(src.name) }
}
