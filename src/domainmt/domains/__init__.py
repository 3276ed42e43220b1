"""Embedding, clustering, naming, and the router."""
