"""What records of learning and forgetting amount to, in whatever order they are met."""

import hashlib
from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

from domainmt.text.languages import language_tag
from domainmt.text.pair import Pair, exact_key


class Record(NamedTuple):
    time: str  # in UTC, and of one length, so that it sorts as text
    action: str  # learn or forget
    src_lang: str
    tgt_lang: str
    src: str
    tgt: str
    origin: str


class Ledger:
    """From one language to another. Texts go by their exact keys."""

    def __init__(self, src: str, tgt: str, records: Iterable[Record] = ()) -> None:
        self.languages = src, tgt
        self.latest: dict[str, dict[str, Record]] = {}  # by source, then by translation
        self.withdrawn: set[tuple[str, str]] = set()  # forgotten, or corrected again
        self.time = ""  # of the last record
        self._records: set[Record] = set()
        self._sum = 0
        self.add(records)

    @property
    def version(self) -> str | None:
        """The same wherever the same records are, in whichever files."""
        return f"{self._sum % 16**12:012x}" if self._records else None

    def add(self, records: Iterable[Record]) -> list[Pair]:
        """Gives the pairs that now stand for the records' sources."""
        sources: dict[str, None] = {}
        for record in sorted(records, key=lambda record: record.time):
            languages = record.src_lang, record.tgt_lang
            if record not in self._records and all(map(_same, languages, self.languages)):
                self._records.add(record)
                self._sum += int(hashlib.sha256("\0".join(record).encode()).hexdigest(), 16)
                self.time = max(self.time, record.time)
                src, tgt = exact_key(record.src), exact_key(record.tgt)
                own, sources[src] = self.latest.setdefault(src, {}), None
                own[tgt] = max(own.get(tgt, record), record)
        pairs: list[Pair] = []
        for src in sources:
            standing = self.standing(src)
            self.withdrawn.update((src, tgt) for tgt in self.latest[src])
            self.withdrawn.difference_update((src, tgt) for tgt in standing)
            pairs += standing.values()
        return pairs

    def standing(self, src: str) -> dict[str, Pair]:
        """The last translation learned. One catalog can give several, for different contexts."""
        learned = {tgt: r for tgt, r in self.latest.get(src, {}).items() if r.action == "learn"}
        last = max((record.time for record in learned.values()), default="")
        return {tgt: Pair(r.src, r.tgt, r.origin) for tgt, r in learned.items() if r.time == last}

    def learned(self) -> list[Pair]:
        return [pair for src in self.latest for pair in self.standing(src).values()]

    def forgotten(self) -> set[tuple[str, str]]:
        return {(s, t) for s, t in self.withdrawn if self.latest[s][t].action == "forget"}


@cache
def _same(language: str, other: str) -> bool:
    """`pt` and `pt_BR` are, but not `pt_BR` and `pt_PT`."""
    shorter, longer = sorted(f"{language_tag(name)}-" for name in (language, other))
    return longer.startswith(shorter)
