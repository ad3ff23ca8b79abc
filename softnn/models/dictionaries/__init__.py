"""`model=dictionaries`: themes as lists of words that a person can read and edit."""
