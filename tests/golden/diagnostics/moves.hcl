moved {
  from = cube.old
  to   = dso.items
}

moved {
  from = dso.gone
  to   = dso.nowhere
}

moved {
  from = dso.items.net
  to   = dso.items.amont
}

moved {
  from = dso.other.day
  to   = dso.items.day2
}

moved {
  from = dso.items.a
  to   = dso.items.b
}

moved {
  from = dso.items.b
  to   = dso.items.a
}
