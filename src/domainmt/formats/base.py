"""What every reader takes and gives."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Self

from domainmt.text.pair import Pair


@dataclass(frozen=True)
class Source:
    """A file on disk or inside an archive. Each `open()` gives its unpacked bytes anew."""

    name: str  # as shown in messages, such as memories.zip/legal/2024.tmx
    open: Callable[[], IO[bytes]]
    encoding: str | None = None  # as the user names it, for a file that declares none

    @classmethod
    def from_path(cls, path: Path, encoding: str | None = None) -> Self:
        return cls(str(path), lambda: path.open("rb"), encoding)


@dataclass(frozen=True)
class Request:
    """The languages wanted, and a count of the rows that were passed over, by reason.

    With no `tgt`, only source text is wanted, so untranslated entries are read too.
    """

    src: str
    tgt: str | None
    skipped: Counter[str] = field(default_factory=Counter)


# A reader's `doc` need only be unique within its file, and its `label` is one that the file states.
Reader = Callable[[Source, Request], Iterator[Pair]]
