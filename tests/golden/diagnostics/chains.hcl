dso "t" {
  semantic_key = [item]
  fields { item = integer }
}

dtp "t" {
  from = dso.items
  to   = dso.t
}

chain "a" { steps = [dtp.item, replay(dtp.t)] }

chain "b" { steps = [prune(dso.items, null)] }

chain "c" { steps = [replai(dtp.items)] }
