"""Tables for the terminal."""

from collections.abc import Sequence


def table(header: Sequence[str], rows: Sequence[Sequence[object]]) -> str:
    """Columns aligned on the left, with every cell as it is written."""
    from tabulate import tabulate  # absent from bare GPU hosts

    first, *rest = ([printable(str(cell)) for cell in row] for row in [header, *rows])
    return tabulate(rest, first, disable_numparse=True, preserve_whitespace=True)


def printable(text: str) -> str:
    """Control characters in users' text become spaces."""
    return "".join(character if character.isprintable() else " " for character in text)
