"""What a corpus says: totals, trends, emerging phrases, and rows to review."""
