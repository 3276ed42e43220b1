"""Gettext catalogs: PO, POT and MO."""
