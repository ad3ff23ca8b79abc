"""Convolutional evidence for each sentence and class."""
