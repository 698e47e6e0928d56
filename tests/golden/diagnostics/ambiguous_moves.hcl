moved {
  from = dso.a
  to   = dso.items
}

moved {
  from = dso.b
  to   = dso.items
}
