"""The row of every corpus."""

import unicodedata
from typing import NamedTuple


class Pair(NamedTuple):
    """A source text and its translation, which is empty in monolingual text.

    A row with no `doc` is a document of its own. `label` is the known domain, if any.
    """

    src: str
    tgt: str
    doc: str | None = None
    label: str | None = None


def exact_key(text: str) -> str:
    """Two texts match exactly if this is the same."""
    return unicodedata.normalize("NFC", text.strip()).replace("\r\n", "\n").replace("\u00a0", " ")
