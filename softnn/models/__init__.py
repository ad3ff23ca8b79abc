"""The protocol of a model, the registry, and a package for each model."""
