"""TSV and CSV."""
