"""Making a project outside the checkout, from an installed package."""
