"""Text cut into words, in any script."""

import regex

_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}]"
_PIECE = regex.compile(rf"(?:(?!{_UNSPACED})(?=\w)\X)+|\s+|\X")


def pieces(text: str) -> list[str]:
    """Words, spaces and signs, which join to give the text. Unspaced scripts go by character."""
    return _PIECE.findall(text)


def words(text: str) -> list[str]:
    return [piece for piece in pieces(text) if piece[0].isalpha()]
