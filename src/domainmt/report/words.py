"""Text cut into words, in any script."""

import regex

from domainmt.text.markup import UNSPACED

_PIECE = regex.compile(rf"(?:(?!{UNSPACED})(?=\w)\X)+|\s+|\X")


def pieces(text: str) -> list[str]:
    """Words, spaces and signs, which join to give the text. Unspaced scripts go by character."""
    return _PIECE.findall(text)


def words(text: str) -> list[str]:
    return [piece for piece in pieces(text) if piece[0].isalpha()]
