# Totals. The cube follows the DSO, and the customers that it looks up.

cube "sales" {
  characteristics {
    month  = integer
    region = string
  }
  key_figures {
    amount = decimal(15, 2)
    margin = decimal(15, 2)
    items  = integer
  }
}

dtp "sales" {
  from = dso.orders
  to   = cube.sales

  lookup "buyer" {
    from = master_data.customer
    on   = { customer = src.customer }
  }
  rules {
    month  = calmonth(src.order_date)
    region = lookup.buyer.region
    margin = src.amount - src.cost
    items  = 1
  }
}

chain "nightly" {
  description = "Load everything, and give waiting orders another chance."
  steps = [
    datasource.materials, dtp.materials,
    datasource.customers, dtp.customers,
    replay(dtp.orders), datasource.orders, dtp.orders,
    dtp.sales,
  ]
}
