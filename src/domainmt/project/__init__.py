"""Making a project outside the checkout, and opening its languages and their models."""
