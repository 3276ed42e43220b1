"""The ensemble, routing, the glossary, and the translator that joins them."""
