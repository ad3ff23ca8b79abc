"""Models that turn a Corpus into shares; confidence; checkpoints."""
