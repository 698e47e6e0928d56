# dso.late may be declared after the syntax error, so only datasource.item is unknown.
dtp "early" {
  from = datasource.item
  to = dso.late
}

dso "late" {
  semantic_key = [a b]
}
