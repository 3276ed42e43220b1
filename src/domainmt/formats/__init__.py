"""A module or package for each file format, with its reader beside its filler."""
