"""What every reader takes."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Self

from domainmt.errors import InputError


class Unsuited(InputError):
    """A sound file that is not one to translate. In a folder, it is passed over."""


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
    is_quiet: bool = False  # about what it assumes
