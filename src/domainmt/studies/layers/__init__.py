"""The layer study."""
