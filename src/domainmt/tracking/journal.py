"""The outbox: what stages have recorded, and the MLflow store has not yet been given.

A record is a folder with a header, a log of events and the files that they name. Its stage holds a
lock on it, which the system frees however the process ends. Nothing here imports MLflow.
"""

import json
import os
import shutil
import time
import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from domainmt.storage import naming_full_disk, read_metadata, remove, write_metadata

_FORMAT = 1
_SMALL = 2**20  # bytes. Small files, such as params.yaml, may be edited in place.

Event = dict[str, Any]


@dataclass(frozen=True)
class Record:
    folder: Path

    def header(self) -> dict[str, Any] | None:
        """None where the stage has not got that far."""
        file = self.folder / "record.json"
        return read_metadata(file, _FORMAT) if file.exists() else None

    def add(self, kind: str, **fields: object) -> None:
        # The line break comes first, to part this event from one that a full disk cut short.
        line = "\n" + json.dumps({"kind": kind, "time": now(), **fields})
        with naming_full_disk(self.folder), (self.folder / "events.jsonl").open("a") as log:
            log.write(line)

    def events(self) -> list[Event]:
        events = []
        with suppress(FileNotFoundError):
            for line in (self.folder / "events.jsonl").read_bytes().splitlines():
                with suppress(ValueError):
                    events.append(json.loads(line))
        return events

    def keep(self, path: Path) -> str:
        """Hold a file or a folder as it is now, and give its place in the record."""
        place = Path(uuid.uuid4().hex[:8], path.name)
        (self.folder / place).parent.mkdir()
        with naming_full_disk(self.folder):
            _keep(path, self.folder / place)
        return place.as_posix()

    def is_live(self) -> bool:
        """Whether its stage is still running."""
        try:
            with self._lock().acquire(timeout=0):
                return False
        except Timeout:
            return True

    def discard(self) -> None:
        remove(self.folder / "record.json")  # first, so that a remnant is never delivered
        remove(self.folder)
        remove(Path(self._lock().lock_file))

    def _lock(self) -> FileLock:
        return FileLock(self.folder.with_suffix(".lock"))


@contextmanager
def new_record(root: Path, header: Mapping[str, object]) -> Iterator[Record]:
    record = Record(outbox(root) / f"{time.time_ns()}-{uuid.uuid4().hex[:12]}")
    outbox(root).mkdir(parents=True, exist_ok=True)
    with record._lock():
        write_metadata(record.folder / "record.json", _FORMAT, {"time": now(), **header})
        yield record


def waiting_records(root: Path) -> list[Record]:
    """Oldest first."""
    return [Record(path) for path in sorted(outbox(root).glob("*")) if path.is_dir()]


def outbox(root: Path) -> Path:
    return root / ".domainmt" / "outbox"


def is_shared() -> bool:
    """Whether runs go to another store than the project's own."""
    return bool(os.environ.get("MLFLOW_TRACKING_URI"))


def now() -> int:
    """In milliseconds, as MLflow counts."""
    return time.time_ns() // 10**6


def _keep(source: Path, target: Path) -> None:
    """Large files are linked, which takes no room: stages replace them, and never edit them."""
    if source.is_dir():
        target.mkdir()
        for path in source.iterdir():
            if not path.name.startswith(".") and path.name != "__pycache__":
                _keep(path, target / path.name)
        return
    if source.stat().st_size > _SMALL:
        with suppress(OSError):
            os.link(source.resolve(), target)
            return
    shutil.copyfile(source, target)
