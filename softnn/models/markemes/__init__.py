"""`model=markemes`: a very small vocabulary, of words that are frequent for their length."""
