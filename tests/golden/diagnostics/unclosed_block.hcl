dso "t" {
  semantic_key = [a]
