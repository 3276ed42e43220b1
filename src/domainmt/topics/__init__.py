"""The topic model, and its fusion into a translation model."""
