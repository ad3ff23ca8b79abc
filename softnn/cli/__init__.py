"""Hydra, typed options from its config, and the terminal."""
