"""Results that took a model's time, kept under a digest of all that they were made from."""

import json
import sqlite3
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, Self, TypeVar

from domainmt.storage import code_digest, digest_of, remove

Item = TypeVar("Item")

_PATIENCE = 30  # seconds, while another process writes
_code = cache(code_digest)


@dataclass(frozen=True)
class Memo:
    """With no file it keeps nothing. A file that cannot be used costs only time."""

    file: Path | None = None
    scope: str = ""

    @classmethod
    def open(cls, folder: Path) -> Self:
        """What other code made is dropped."""
        folder.mkdir(parents=True, exist_ok=True)
        for file in folder.iterdir():
            if not file.name.startswith(_code()):
                remove(file)
        return cls(folder / f"{_code()}.sqlite")

    def of(self, *causes: object) -> Self:
        """For results that these decide too."""
        return type(self)(self.file, digest_of([self.scope, *causes]))

    def map(
        self,
        work: Callable[[list[Item]], Sequence[Any]],
        items: Sequence[Item],
        causes: Callable[[Item], object] = lambda item: item,
    ) -> list[Any]:
        """`work(items)`, which is given only those that are new. Causes and results suit JSON."""
        if not self.file:
            return list(work(list(items)))
        keys = [digest_of([self.scope, causes(item)])[:32] for item in items]
        known: dict[str, str] = {}
        with suppress(sqlite3.Error), self._database() as database:
            for key in keys:
                known.update(database.execute("SELECT * FROM results WHERE key = ?", [key]))
        if new := {key: item for key, item in zip(keys, items, strict=True) if key not in known}:
            made = dict(zip(new, map(json.dumps, work(list(new.values()))), strict=True))
            with suppress(sqlite3.Error), self._database() as database:
                database.executemany("REPLACE INTO results VALUES (?, ?)", made.items())
            known |= made
        return [json.loads(known[key]) for key in keys]

    @contextmanager
    def _database(self) -> Iterator[sqlite3.Connection]:
        with closing(sqlite3.connect(str(self.file), _PATIENCE)) as database, database:
            database.execute(
                "CREATE TABLE IF NOT EXISTS results (key TEXT PRIMARY KEY, value TEXT)"
            )
            yield database
