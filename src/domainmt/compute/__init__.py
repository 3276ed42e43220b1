"""Spreading work over a machine's cores and GPUs, or over a Ray cluster."""
