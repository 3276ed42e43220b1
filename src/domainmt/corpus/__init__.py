"""Finding, cleaning and splitting parallel text."""
