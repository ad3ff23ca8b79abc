"""`model=clusters`: topics and shares with no labels."""
