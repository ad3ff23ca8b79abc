"""Stage one: sources that score each sentence for each class, and their blend."""
