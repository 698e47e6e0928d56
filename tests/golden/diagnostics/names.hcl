dso "copy" {
  semantic_key = [order_nr]
  fields_from  = datasource.items
}

dso "other" {
  semantic_key = [order_no]
  fields_from  = dso.item
}

dso "items" {
  semantic_key = [order_no]
  fields { order_no = string }
}

dso "price" {
  semantic_key = [order_no]
  fields {
    order_no = string
    plant    = master_data.plant
    total    = decimal(15, 2)
  }
}

dtp "typos" {
  from = datasource.items
  to   = dso.price
  rules {
    totl  = src.amount
    plant = src.plnt
  }
  check "big" { condition = src.amount > var.limit }
}

dtp "backwards" {
  from = dso.items
  to   = datasource.prices
}
