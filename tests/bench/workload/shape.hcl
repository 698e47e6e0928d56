datasource "codes" {
  delivery = "snapshot"
  csv { path = "codes.csv" }
  fields {
    code = string
    text = string
  }
}

master_data "code" {
  key         = [code]
  fields_from = datasource.codes
}

dtp "codes" {
  from = datasource.codes
  to   = master_data.code
}

datasource "records" {
  delivery = "delta" # delivery
  csv { path = "inbox/*.csv" }
  fields {
    id = string
    # fields
  }
}

dso "records" {
  semantic_key = [id]
  fields_from  = datasource.records
}

dtp "records" {
  from = datasource.records
  to   = dso.records
  # dtp
}
