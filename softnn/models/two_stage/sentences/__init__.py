"""Second stages that learn from real documents alone: from highlights, or from sets of codes."""
