cube "c" {
  characteristics { month = integer }
  key_figures {
    share  = decimal(9, 2)
    weight = float
    cents  = integer
  }
}

dtp "c" {
  from   = dso.items
  to     = cube.c
  filter = src.plant
  rules {
    month  = src.day
    share  = src.amount / src.item
    weight = 1
    cents  = src.amount
  }
}
