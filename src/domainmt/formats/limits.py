"""Limits on input. They lie far above real use, so a file past one is damaged or hostile."""

from domainmt.errors import InputError

MAX_SEGMENT = 1_000_000  # characters in one source or target text
MAX_LINE = 10_000_000  # characters in one line, which may hold many languages
MAX_NESTING = 100  # levels of markup inside a segment
MAX_ARCHIVE_NESTING = 3  # archives inside archives
MAX_EXPANSION = 500  # unpacked bytes per packed byte: text reaches 5, verbose XML 50
FREE_UNPACKED = 100 * 2**20  # bytes that may unpack at any ratio


def check_segment(text: str, file: str, line: int | None = None) -> None:
    if len(text) > MAX_SEGMENT:
        cause = f"a segment has {len(text):,} characters, and the limit is {MAX_SEGMENT:,}"
        raise InputError(cause, "Split it into sentences or paragraphs.", file=file, line=line)


def check_nesting(depth: int, file: str, line: int | None = None) -> None:
    if depth > MAX_NESTING:
        cause = f"markup is nested deeper than the limit of {MAX_NESTING} levels"
        raise InputError(cause, "Check that its tags are closed.", file=file, line=line)


def check_unpacked(unpacked: int, packed: int, file: str) -> None:
    if unpacked > max(FREE_UNPACKED, packed * MAX_EXPANSION):
        cause = f"it unpacks to more than the limit of {MAX_EXPANSION} times its size"
        raise InputError(cause, "If you trust it, unpack it yourself.", file=file)
