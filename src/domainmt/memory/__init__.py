"""The translation memory: stored pairs, and how they are found."""
