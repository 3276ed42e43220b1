"""The ensemble, its decoding engines, and the care of markup and sentences."""
