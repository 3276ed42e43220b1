"""Exact matches from a translation memory."""

import unicodedata
from collections.abc import Iterable, Sequence
from pathlib import Path

from domainmt.corpus.reading import read_corpus
from domainmt.text.pair import Pair


class Memory:
    """Translations by source text. Of two for the same text, the later one wins."""

    def __init__(self, pairs: Iterable[Pair]) -> None:
        self._targets = {_key(pair.src): pair.tgt.strip() for pair in pairs if pair.tgt.strip()}

    def __len__(self) -> int:
        return len(self._targets)

    def get(self, text: str) -> str | None:
        """The stored translation, inside the text's own leading and trailing space."""
        core = text.strip()
        target = self._targets.get(_key(core)) if core else None
        if target is None:
            return None
        if len(core.splitlines()) == 1:  # one line in is one line out
            target = " ".join(target.splitlines())
        before, _, after = text.partition(core)
        return before + target + after


def read_memory(paths: Sequence[Path | str], src: str, tgt: str) -> Memory:
    return Memory(read_corpus(paths, src, tgt))


def _key(text: str) -> str:
    return unicodedata.normalize("NFC", text.strip()).replace("\r\n", "\n").replace("\u00a0", " ")
