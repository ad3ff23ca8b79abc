"""The papers' experiments, with their plots."""
