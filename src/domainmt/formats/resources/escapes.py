"""Backslash escapes, and the codes within a text that must come back as the file spells them."""

import re
from collections import defaultdict, deque
from collections.abc import Callable, Sequence

CODE = "\uffff"  # stands for a code while the text around it is escaped. No file holds it.

_LETTERS = {"n": "\n", "t": "\t", "r": "\r", "f": "\f"}
_ESCAPES = str.maketrans({"\\": r"\\", "\n": r"\n", "\t": r"\t", "\r": r"\r"})


def unescape(text: str, unicode: str = "u") -> str:
    def character(match: re.Match[str]) -> str:
        return chr(int(match[1], 16)) if match[1] else _LETTERS.get(match[2], match[2])

    if "\\" not in text:
        return text
    return joined(re.sub(rf"(?s)\\(?:[{unicode}]([\da-fA-F]{{4}})|(.))", character, text))


def joined(text: str) -> str:
    """With each pair of surrogates as its character, and none left alone."""
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def escape(text: str, quotes: str = "") -> str:
    text = text.translate(_ESCAPES)
    for quote in quotes:
        text = text.replace(quote, f"\\{quote}")
    return text


def as_units(text: str) -> str:
    """As Java escapes characters."""
    digits = text.encode("utf-16-be").hex()
    return "".join(f"\\u{digits[at : at + 4]}" for at in range(0, len(digits), 4))


def with_codes(text: str, codes: Sequence[tuple[str, str]], spell: Callable[[str], str]) -> str:
    """Spell a text. Each of `codes` is what stands in it, and what the file has for that."""
    waiting: dict[str, deque[str]] = defaultdict(deque)
    for token, markup in codes:
        waiting[token].append(markup)
    found: list[str] = []

    def take(match: re.Match[str]) -> str:
        if not waiting[match[0]]:
            return match[0]
        found.append(waiting[match[0]].popleft())
        return CODE

    tokens = "|".join(map(re.escape, sorted(waiting, key=len, reverse=True))) or "(?!)"
    return filled(spell(re.sub(tokens, take, text.replace(CODE, ""))), found)


def filled(text: str, codes: Sequence[str]) -> str:
    rest = iter(codes)
    return re.sub(CODE, lambda _: next(rest, ""), text)
