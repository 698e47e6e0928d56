dso "Sales-2024" {
  semantic_key = [a]
  fields {
    a    = strng
    null = string
    c    = decimal(5, 6)
    d    = decimal
    e    = "string"
    g    = dso.items
    h    = { type = date, column = "H" }
    i    = { required = true }
  }
}

master_data "pair" {
  key         = [order_no, item]
  fields_from = datasource.items
}

dso "u" {
  semantic_key = [a]
  fields { a = master_data.pair }
}

datasource "s" {
  delivery = "delta"
  csv { path = "in.csv" }
  fields { a = master_data.price }
}

cube "c" {
  characteristics { a = string }
  key_figures { a = integer }
}
