"""Beam search for the CPU that computes only the hypotheses that are still in the running."""
