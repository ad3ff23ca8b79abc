"""A model with its calibration, from texts to answers; and its checkpoint."""
