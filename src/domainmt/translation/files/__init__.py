"""Filling the untranslated parts of a file, and leaving the rest as it was."""
