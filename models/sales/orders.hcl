# Order items. The DSO keeps the newest version of each, and every earlier one as history.

datasource "orders" {
  delivery = "delta"
  csv { path = "data/orders_*.csv" }
  fields {
    order_no   = string
    item       = integer
    order_date = date
    customer   = string
    material   = string
    quantity   = integer
    amount     = decimal(15, 2)
  }
}

dso "orders" {
  semantic_key = [order_no, item]
  fields_from  = datasource.orders
  fields {
    customer = master_data.customer # the value must exist there
    material = master_data.material
    cost     = decimal(15, 2)
  }
}

dtp "orders" {
  from = datasource.orders
  to   = dso.orders

  lookup "product" {
    from = master_data.material
    on   = { material = src.material }
  }
  rules { # every other field is copied by name
    cost = src.quantity * lookup.product.unit_cost
  }
  check "positive" {
    condition = src.quantity > 0
    message   = "the quantity is ${src.quantity}"
  }
}
