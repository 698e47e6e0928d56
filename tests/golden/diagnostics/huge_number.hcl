locals { n = 1e999999999 }
