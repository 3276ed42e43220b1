"""Corrections on disk: files of JSON lines that only grow, and that merge by their union."""

import json
import os
import shutil
import socket
import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock

from domainmt.errors import InputError
from domainmt.storage import (
    atomic,
    check_format,
    digest_of,
    json_line,
    naming_full_disk,
    write_text,
)

SHARED = Path("corrections")  # in a project: a file for each working copy, tracked by DVC
_OWN = Path(".domainmt/corrections")  # this copy's originals, which git and DVC never touch
_FORMAT = 1


class Record(NamedTuple):
    time: str  # in UTC, and of one length, so that it sorts as text
    action: str  # learn or forget
    src_lang: str
    tgt_lang: str
    src: str
    tgt: str
    origin: str


def stamp(time: datetime) -> str:
    return time.astimezone(UTC).isoformat(timespec="microseconds")


def parse(data: bytes, file: Path, start: int = 0) -> Iterator[Record]:
    """The records from the byte `start` on."""
    for number, line in enumerate(data[start:].split(b"\n"), 1):
        if not line.strip():
            continue
        try:
            fields = json.loads(line)
            check_format(fields.pop("format"), _FORMAT, file)
            record = Record(**fields)
            "".join(record).encode()  # each field is text
            ["learn", "forget"].index(record.action)
            yield record._replace(time=stamp(datetime.fromisoformat(record.time)))
        except (ValueError, TypeError, KeyError, AttributeError):
            cause, remedy = (
                "this is not a correction",
                "Mend or remove the line, or name another file.",
            )
            number += data.count(b"\n", 0, start)
            raise InputError(cause, remedy, file=file, line=number) from None


def whole_lines(file: Path) -> bytes:
    """Without a last line that a kill cut short, or that is being written."""
    try:
        data = file.read_bytes()
    except FileNotFoundError:
        return b""
    end, opening = data.rfind(b"\n") + 1, b'{"format": '
    if opening.startswith(data[end : end + len(opening)]):
        try:
            json.loads(data[end:])
        except ValueError:
            return data[:end]
    return data


@dataclass(frozen=True)
class Journal:
    """One file."""

    path: Path

    def files(self) -> list[Path]:
        return [self.path]

    @contextmanager
    def locked(self) -> Iterator[None]:
        self.path.parent.mkdir(parents=True, exist_ok=True)
        path = self.path.resolve()
        with FileLock(path.with_name(f".{path.name}.lock")):
            yield

    def append(self, records: Sequence[Record]) -> None:
        """Under the lock. They are on the disk when this returns."""
        if records:
            _append(self.path, records)


@dataclass(frozen=True)
class ProjectJournal(Journal):
    """A project's files. No two working copies write the same one, so git has nothing to merge.

    DVC may revert, remove or link a file that it tracks, so it is given a copy.
    """

    @property
    def _originals(self) -> list[Path]:
        return sorted((self.path / _OWN).glob("*.jsonl"))

    def files(self) -> list[Path]:
        found = [*(self.path / SHARED).glob("*.jsonl"), *self._originals]
        return list({file.name: file for file in found}.values())

    @contextmanager
    def locked(self) -> Iterator[None]:
        with Journal(self.path / _OWN / "all").locked():
            yield

    def append(self, records: Sequence[Record]) -> None:
        # A project that was copied whole starts a file of its own.
        place = digest_of([socket.gethostname(), str(self.path.resolve())])[:6]
        own = next((file for file in self._originals if file.name.startswith(place)), None)
        if records:
            own = own or self.path / _OWN / f"{place}{uuid.uuid4().hex[:6]}.jsonl"
            _append(own, records)
        if own:
            start_folder(self.path)
            _copy(own, self.path / SHARED / own.name)


def start_folder(root: Path) -> None:
    """DVC needs the folder to exist in every clone, and git must not take the text in it."""
    if not (ignore := root / SHARED / ".gitignore").exists():
        write_text(ignore, "*.jsonl\n")


def _append(file: Path, records: Sequence[Record]) -> None:
    kept = whole_lines(file)
    lines = [json_line({"format": _FORMAT, **record._asdict()}) + "\n" for record in records]
    with naming_full_disk(file), file.open("ab") as stream:
        stream.truncate(len(kept))
        stream.write(b"\n" * (kept[-1:] not in b"\n") + "".join(lines).encode())
        stream.flush()
        os.fsync(stream.fileno())


def _copy(original: Path, copy: Path) -> None:
    data = original.read_bytes()
    with suppress(OSError):
        old, state = copy.read_bytes(), copy.lstat()
        if old == data:
            return
        # To write through a link would change DVC's cache.
        if data.startswith(old) and state.st_nlink == 1 and not copy.is_symlink():
            with copy.open("ab") as stream:
                stream.write(data[len(old) :])
            return
    copy.unlink(missing_ok=True)
    with atomic(copy) as scratch:
        shutil.copyfile(original, scratch)
