datasource "changes" {
  description = "A database's change feed. op is c, u or d; lsn is the change's place in its log."
  delivery    = "delta"
  csv { path = "data/changes_*.csv" }
  fields {
    op   = string
    lsn  = integer
    id   = integer
    plan = string
    fee  = decimal(9, 2)
  }
}

dso "subscriptions" {
  semantic_key = [id]
  sequence     = lsn # a change with a lower one than its row has seen is outdated
  fields {
    id   = integer
    lsn  = integer
    plan = { type = string, required = true }
    fee  = decimal(9, 2)
  }
}

dtp "subscriptions" {
  from        = datasource.changes
  to          = dso.subscriptions
  record_mode = { c = "N", u = "", d = "D" }[src.op]
}

cube "revenue" {
  characteristics { plan = string }
  key_figures {
    fee         = decimal(15, 2)
    subscribers = integer
  }
}

dtp "revenue" {
  from = dso.subscriptions
  to   = cube.revenue
  rules { subscribers = 1 }
}
