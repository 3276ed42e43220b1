"""What reviewers have taught and taken back, as it stands now."""

import logging
import threading
from collections.abc import Iterable, Sequence
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Self

from domainmt.errors import InputError
from domainmt.formats.limits import check_segment
from domainmt.memory.journal import Journal, ProjectJournal, parse, stamp, whole_lines
from domainmt.memory.ledger import Ledger, Record
from domainmt.memory.retrieval import Corrections
from domainmt.memory.store import Store
from domainmt.text.pair import Pair, exact_key

log = logging.getLogger(__name__)

_RECENT = 2000  # pairs that are indexed apart, so that adding one does not cost as much as all


class CorrectionLog:
    """The corrections from one language to another. Any threads and processes may share them."""

    def __init__(self, journal: Journal, src: str, tgt: str) -> None:
        self.journal, self.languages = journal, (src, tgt)
        self._lock = threading.Lock()
        self._states: dict[Path, tuple[int, ...]] = {}
        self._data: dict[Path, bytes] = {}
        self._fault = ""
        self._start()
        self._read()

    def _start(self) -> None:
        self._ledger, self._current = Ledger(*self.languages), Corrections()
        self._indexed: str | None = None  # the version that `_current` shows
        self._unindexed: list[Pair] = []

    @classmethod
    def of_project(cls, folder: Path, src: str, tgt: str) -> Self:
        return cls(ProjectJournal(folder.absolute()), src, tgt)

    @classmethod
    def of_file(cls, file: Path, src: str, tgt: str) -> Self:
        return cls(Journal(file.absolute()), src, tgt)

    @property
    def version(self) -> str | None:
        """Identifies the corrections in use. None if there are none."""
        with self._lock:
            self._follow()
            return self._ledger.version

    def current(self) -> Corrections:
        """What a `Translator` takes as its `corrections`."""
        with self._lock:
            self._follow()
            if self._indexed != self._ledger.version:
                stores = _grown(self._current.learned, self._unindexed)
                self._current = Corrections(stores, frozenset(self._ledger.withdrawn))
                self._unindexed, self._indexed = [], self._ledger.version
            return self._current

    def learn(self, pairs: Iterable[Pair], given: Sequence[Store] = ()) -> int:
        """Record the pairs that are news, and count them. A pair's `doc` says where it is from.

        `given` is the memory that they correct: what it says already is no news.
        """
        by_source = _by_source(pairs)
        with self.journal.lock(), self._lock:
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
        keyed = {(s, t): pair for s, own in _by_source(pairs).items() for t, pair in own.items()}
        with self.journal.lock(), self._lock:
            self._read()
            forgotten = self._ledger.forgotten()
            return self._write("forget", [p for key, p in keyed.items() if key not in forgotten])

    def _write(self, action: str, pairs: Sequence[Pair]) -> int:
        time = datetime.now(UTC)
        if self._ledger.time:  # it outranks all that it follows, though another's clock is ahead
            time = max(time, datetime.fromisoformat(self._ledger.time) + timedelta(microseconds=1))
        head = stamp(time), action, *self.languages
        self.journal.append([Record(*head, p.src, p.tgt, p.doc or "correction") for p in pairs])
        return len(pairs)

    def _follow(self) -> None:
        """A running translator goes on with what it has, if a file is damaged."""
        try:
            self._read()
            self._fault = ""
        except (InputError, OSError) as error:
            if str(error) != self._fault:
                log.warning("warning: new corrections cannot be read. %s", error)
            self._fault = str(error)

    def _read(self) -> None:
        """Take in what the files have gained. If one has lost anything, start again."""
        states: dict[Path, tuple[int, ...]] = {}
        for file in self.journal.files():
            with suppress(FileNotFoundError):
                state = file.stat()
                states[file] = state.st_ino, state.st_size, state.st_mtime_ns
        if states == self._states:
            return
        data = {
            file: self._data[file] if state == self._states.get(file) else whole_lines(file)
            for file, state in states.items()
        }
        grown = all(data.get(file, b"").startswith(old) for file, old in self._data.items())
        starts = {file: len(self._data.get(file, b"")) if grown else 0 for file in data}
        # An original and its copy have mostly gained the same, which is read once.
        gaining = {data[file][starts[file] :]: file for file in data}.values()
        records = [record for file in gaining for record in parse(data[file], file, starts[file])]
        if not grown:
            self._start()
        self._unindexed += self._ledger.add(records)
        self._states, self._data = states, data


def _by_source(pairs: Iterable[Pair]) -> dict[str, dict[str, Pair]]:
    found: dict[str, dict[str, Pair]] = {}
    for pair in pairs:
        for text in (pair.src, pair.tgt):
            check_segment(text, pair.doc or "")
            if not text.strip():
                raise InputError("a side of the pair is empty", "Give a text and its translation.")
            if text.encode(errors="replace").decode() != text:
                raise InputError("a side of the pair is not valid Unicode", "Send it as UTF-8.")
        found.setdefault(exact_key(pair.src), {})[exact_key(pair.tgt)] = pair
    return found


def _grown(stores: Sequence[Store], pairs: Sequence[Pair]) -> tuple[Store, ...]:
    """The older pairs and the recent ones, with these added."""
    if not stores:
        # Cut at a round number, the older part stays the same for long, and its index is cached.
        cut = len(pairs) // _RECENT * _RECENT
        while 0 < cut < len(pairs) and exact_key(pairs[cut].src) == exact_key(pairs[cut - 1].src):
            cut += 1  # only within a store are two translations seen to be ambiguous
        return (Store.of(pairs[:cut]), Store.anew(pairs[cut:])) if pairs else ()
    older, recent = stores[0], stores[1] + Store.anew(pairs)
    return (older, recent) if len(recent) < _RECENT else (older + recent, Store.anew([]))
