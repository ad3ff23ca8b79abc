"""Confidence, mentions, off topic and quantification, all from held-out predictions."""
