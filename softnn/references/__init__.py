"""Documents with known topic shares."""
