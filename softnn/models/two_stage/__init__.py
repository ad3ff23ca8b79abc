"""`model=cnn` and `model=linear`: evidence for each sentence, then the context stage."""
