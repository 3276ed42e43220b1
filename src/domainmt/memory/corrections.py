"""What reviewers have taught and taken back, as it stands now."""

import hashlib
import logging
import threading
from collections.abc import Iterable, Sequence
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from functools import cache
from pathlib import Path
from typing import Self

from domainmt.errors import InputError
from domainmt.formats.limits import check_segment
from domainmt.memory.journal import Journal, ProjectJournal, Record, parse, stamp, whole_lines
from domainmt.memory.retrieval import Corrections
from domainmt.memory.store import Store
from domainmt.text.languages import language_tag
from domainmt.text.pair import Pair, exact_key

log = logging.getLogger(__name__)

_RECENT = 2000  # pairs that are indexed apart, so that adding one does not cost as much as all


class Ledger:
    """The outcome of records, in whatever order they are added. Texts go by their exact keys."""

    def __init__(self, records: Iterable[Record] = ()) -> None:
        self.latest: dict[str, dict[str, Record]] = {}  # by source, then by translation
        self.withdrawn: set[tuple[str, str]] = set()  # forgotten, or corrected again
        self.records: set[Record] = set()
        self.time, self._sum = "", 0
        self.add(records)

    @property
    def version(self) -> str | None:
        """The same wherever the same records are, in whichever files."""
        return f"{self._sum % 16**12:012x}" if self.records else None

    def add(self, records: Iterable[Record]) -> list[Pair]:
        """Gives the pairs that now stand for the records' sources."""
        sources: dict[str, None] = {}
        for record in sorted(dict.fromkeys(records), key=lambda record: record.time):
            if record not in self.records:
                self.records.add(record)
                self._sum += int(hashlib.sha256(repr(record).encode()).hexdigest(), 16)
                self.time = max(self.time, record.time)
                src, tgt = exact_key(record.src), exact_key(record.tgt)
                own, sources[src] = self.latest.setdefault(src, {}), None
                own[tgt] = max(own.get(tgt, record), record)
        pairs = []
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

    def pairs(self) -> list[Pair]:
        return [pair for src in self.latest for pair in self.standing(src).values()]

    def is_forgotten(self, src: str, tgt: str) -> bool:
        record = self.latest.get(src, {}).get(tgt)
        return record is not None and record.action == "forget"


class CorrectionLog:
    """The corrections from one language to another. Any threads and processes may share them."""

    def __init__(self, journal: Journal, src: str, tgt: str) -> None:
        self._journal, self._languages = journal, (src, tgt)
        self._lock = threading.RLock()
        self._states: dict[Path, tuple[int, ...]] = {}
        self._data: dict[str, bytes] = {}  # by the file's name
        self._ledger = Ledger()
        self._unindexed: list[Pair] = []
        self._current: Corrections | None = None
        self._indexed: str | None = None  # the version that `_current` shows
        self._fault = ""
        self._read()

    @classmethod
    def of_project(cls, root: Path, src: str, tgt: str) -> Self:
        return cls(ProjectJournal(root.absolute()), src, tgt)

    @classmethod
    def of_file(cls, file: Path, src: str, tgt: str) -> Self:
        """The file need not exist yet."""
        return cls(Journal(file.absolute()), src, tgt)

    @property
    def ledger(self) -> Ledger:
        with self._lock:
            try:
                self._read()
                self._fault = ""
            except (InputError, OSError) as error:  # a running server goes on with what it has
                if str(error) != self._fault:
                    log.warning("warning: new corrections cannot be read. %s", error)
                self._fault = str(error)
            return self._ledger

    @property
    def version(self) -> str | None:
        """Identifies the corrections in use. None if there are none."""
        with self._lock:
            return self.ledger.version

    def current(self) -> Corrections:
        """What a `Translator` takes as its `corrections`."""
        with self._lock:
            ledger = self.ledger
            if self._current is None or self._indexed != ledger.version:
                stores = _grown(self._current.learned if self._current else (), self._unindexed)
                self._current = Corrections(stores, frozenset(ledger.withdrawn))
                self._unindexed, self._indexed = [], ledger.version
            return self._current

    def learn(self, pairs: Iterable[Pair], given: Sequence[Store] = ()) -> int:
        """Record the pairs that are news, and count them. A pair's `doc` says where it is from.

        `given` is the memory that they correct: what it says already is no news.
        """
        by_source = _by_source(pairs)
        with self._journal.locked(), self._lock:
            self._read()
            news: list[Pair] = []
            for src, own in by_source.items():
                if src in self._ledger.latest:
                    known = set(self._ledger.standing(src))
                else:
                    known = {exact_key(p.tgt) for store in given for p in store.equal_to(src)}
                news += own.values() if known != own.keys() else ()
            return self._write("learn", news)

    def forget(self, pairs: Iterable[Pair]) -> int:
        """Withdraw the pairs from every memory, and count those that were not forgotten before."""
        keyed = [(s, t, pair) for s, own in _by_source(pairs).items() for t, pair in own.items()]
        with self._journal.locked(), self._lock:
            self._read()
            news = [pair for src, tgt, pair in keyed if not self._ledger.is_forgotten(src, tgt)]
            return self._write("forget", news)

    def _write(self, action: str, pairs: Sequence[Pair]) -> int:
        time = datetime.now(UTC)
        if self._ledger.time:  # it outranks all that it follows, though another's clock is ahead
            time = max(time, datetime.fromisoformat(self._ledger.time) + timedelta(microseconds=1))
        head = stamp(time), action, *self._languages
        self._journal.append([Record(*head, p.src, p.tgt, p.doc or "correction") for p in pairs])
        return len(pairs)

    def _read(self) -> None:
        """Take in what the files have gained. If one has lost anything, start again."""
        states = {}
        for file in self._journal.files():
            with suppress(FileNotFoundError):
                state = file.stat()
                states[file] = state.st_ino, state.st_size, state.st_mtime_ns
        if states == self._states:
            return
        data = {
            file.name: self._data[file.name]
            if state == self._states.get(file)
            else whole_lines(file)
            for file, state in states.items()
        }
        grown = all(data.get(name, b"").startswith(old) for name, old in self._data.items())
        records = [
            record
            for file in sorted(states)
            for record in parse(data[file.name], file, len(self._data.get(file.name, b"")) * grown)
            if all(map(_same, (record.src_lang, record.tgt_lang), self._languages))
        ]
        if not grown:
            self._ledger, self._unindexed, self._current = Ledger(), [], None
        self._unindexed += self._ledger.add(records)
        self._states, self._data = states, data


@cache
def _same(language: str, other: str) -> bool:
    """`pt` and `pt_BR` are, but not `pt_BR` and `pt_PT`."""
    shorter, longer = sorted(f"{language_tag(name)}-" for name in (language, other))
    return longer.startswith(shorter)


def _by_source(pairs: Iterable[Pair]) -> dict[str, dict[str, Pair]]:
    found: dict[str, dict[str, Pair]] = {}
    for pair in pairs:
        for text in (pair.src, pair.tgt):
            check_segment(text, pair.doc or "")
            if not text.strip():
                raise InputError(
                    "a text of the pair is empty", "Give a source and its translation."
                )
            if text.encode(errors="replace").decode() != text:
                raise InputError("a text of the pair is not valid Unicode", "Send it as UTF-8.")
        found.setdefault(exact_key(pair.src), {})[exact_key(pair.tgt)] = pair
    return found


def _grown(stores: Sequence[Store], pairs: Sequence[Pair]) -> tuple[Store, ...]:
    """The older pairs and the recent ones, with these added."""
    if not stores:
        # Cut at a round number, the older part stays the same for long, and its index is cached.
        cut = len(pairs) // _RECENT * _RECENT
        return (Store.of(pairs[:cut]), Store.anew(pairs[cut:])) if pairs else ()
    older, recent = stores
    if len(recent) >= _RECENT:
        older, recent = older + recent, Store.anew([])
    return older, recent + Store.anew(pairs)
