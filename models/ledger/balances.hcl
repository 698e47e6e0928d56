dso "balances" {
  semantic_key = [account]
  fields {
    account     = string
    euros       = decimal(17, 2)
    last_posted = date
  }
}

dtp "balances" {
  from = dso.journal
  to   = dso.balances
  rules {
    euros       = sum(src.euros)
    last_posted = max(src.posted_on)
  }
}

export "balances" {
  from = dso.balances
  csv { path = "out/balances.csv" }
}
