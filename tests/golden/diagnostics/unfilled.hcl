dso "latest" {
  semantic_key = [order_nr]
  sequence     = changed
  fields {
    order_nr = string
    changed  = timestamp
    remark   = string
  }
}

dtp "latest" {
  from = datasource.items
  to   = dso.latest
}

cube "c" {
  characteristics { region = string }
  key_figures { amount = decimal(15, 2) }
}

dtp "c" {
  from = dso.items
  to   = cube.c
}

dso "noted" {
  semantic_key = [order_no]
  fields {
    order_no = string
    amounts  = decimal(15, 2)
  }
}

dtp "noted" {
  from = datasource.items
  to   = dso.noted
}
