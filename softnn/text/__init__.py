"""The only tokeniser: it builds a Corpus."""
