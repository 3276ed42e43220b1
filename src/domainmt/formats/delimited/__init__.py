"""TSV and CSV."""

from domainmt.formats.delimited.filler import fill_delimited
from domainmt.formats.delimited.reader import read_delimited

__all__ = ["fill_delimited", "read_delimited"]
