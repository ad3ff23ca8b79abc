"""Sub-topics inside each class, and their coherence."""
