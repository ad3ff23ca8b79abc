"""The Python interface. It composes the parts below and computes nothing."""
