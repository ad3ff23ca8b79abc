"""Whole runs on typed options: train, predict, evaluate and generate, and their output."""
