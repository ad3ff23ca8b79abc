"""`model=descriptions`: a trained model from labels that are only described."""
