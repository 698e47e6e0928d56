dso "a" {
  semantic_key = [id, id]
  sequence     = id
  fields { id = integer }
}

dso "b" {
  semantic_key = [id]
  sequence     = done
  fields {
    id   = integer
    done = boolean
  }
}

dso "c" {
  semantic_key = []
  fields { id = integer }
}

master_data "d" {
  key         = [item]
  valid_from  = plant
  fields_from = datasource.items
}

master_data "e" {
  key         = [item]
  valid_to    = day
  fields_from = datasource.items
}

master_data "f" {
  key         = [day]
  valid_from  = day
  fields_from = datasource.items
}

dso "t" {
  semantic_key = [id]
  fields { id = integer }
}

dtp "t" {
  from = datasource.items
  to   = dso.t
  rules { id = null }
}
