"""What the formats that are XML have in common."""
