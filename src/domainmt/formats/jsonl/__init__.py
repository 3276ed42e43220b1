"""JSON Lines."""

from domainmt.formats.jsonl.filler import fill_jsonl
from domainmt.formats.jsonl.reader import read_jsonl

__all__ = ["fill_jsonl", "read_jsonl"]
