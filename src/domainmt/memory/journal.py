"""Corrections on disk: files of JSON lines that only grow, and that merge by their union."""

import json
import os
import socket
import uuid
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from filelock import BaseFileLock, FileLock

from domainmt.errors import InputError
from domainmt.memory.ledger import Ledger, Record
from domainmt.storage import check_format, digest_of, json_line, naming_full_disk, write_text

SHARED = Path("corrections")  # in a project: a file for each working copy, tracked by DVC
_OWN = Path(".domainmt/corrections")  # this copy's originals, which git and DVC never touch
_FORMAT = 1


@dataclass(frozen=True)
class Journal:
    """One file, which need not exist yet."""

    path: Path

    def files(self) -> list[Path]:
        return [self.path]

    def lock(self) -> BaseFileLock:
        path = self.path.resolve()
        return FileLock(path.with_name(f".{path.name}.lock"))

    def append(self, records: Sequence[Record]) -> None:
        """Under the lock. They are on the disk when this returns."""
        lines = (json_line({"format": _FORMAT, **record._asdict()}) + "\n" for record in records)
        _append(self.path, whole_lines(self.path), "".join(lines).encode())


class ProjectJournal(Journal):
    """A project's files. No two working copies write the same one, so git has nothing to merge.

    DVC may revert, remove or link a file that it tracks, so it is given a copy.
    """

    def originals(self) -> list[Path]:
        return sorted((self.path / _OWN).glob("*.jsonl"))

    def shared(self) -> list[Path]:
        return sorted((self.path / SHARED).glob("*.jsonl"))

    def files(self) -> list[Path]:
        return [*self.originals(), *self.shared()]

    def lock(self) -> BaseFileLock:
        return FileLock(self.path / _OWN / "lock")

    def append(self, records: Sequence[Record]) -> None:
        """It also gives back to the shared files whatever DVC has taken from them."""
        # A project that was copied whole starts a file of its own.
        place = digest_of([socket.gethostname(), str(self.path.resolve())])[:6]
        own = (file for file in self.originals() if file.name.startswith(place))
        Journal(next(own, self.path / _OWN / f"{place}{uuid.uuid4().hex[:6]}.jsonl")).append(
            records
        )
        for original in self.originals():
            start_folder(self.path)
            _complete(copy := self.path / SHARED / original.name, original)
            if not (pointer := copy.with_suffix(".jsonl.dvc")).exists():
                write_text(pointer, f"outs:\n- path: {copy.name}\n  hash: md5\n")  # DVC fills it in


def start_folder(root: Path) -> None:
    """DVC needs the folder to exist in every clone, and git must not take the text in it."""
    if not (ignore := root / SHARED / ".gitignore").exists():
        write_text(ignore, "*.jsonl\n")


def read_ledger(files: Iterable[Path], src: str, tgt: str) -> Ledger:
    return Ledger(src, tgt, (record for file in files for record in parse(whole_lines(file), file)))


def stamp(time: datetime) -> str:
    return time.astimezone(UTC).isoformat(timespec="microseconds")


def parse(data: bytes, file: Path, start: int = 0) -> Iterator[Record]:
    """The records from the byte `start` on."""
    for number, line in enumerate(data[start:].split(b"\n"), 1):
        try:
            if line.strip():
                yield _record(json.loads(line), file)
        except (ValueError, TypeError, KeyError, AttributeError):
            remedy = "Mend or remove the line. Pairs in other files are added by `domainmt learn`."
            number += data.count(b"\n", 0, start)
            raise InputError("this is not a correction", remedy, file=file, line=number) from None


def _record(fields: dict[str, str], file: Path) -> Record:
    check_format(fields.pop("format"), _FORMAT, file)
    record = Record(**fields | {"time": stamp(datetime.fromisoformat(fields["time"]))})
    "".join(record).encode()  # fails unless each field is text
    if not (record.action in ("learn", "forget") and record.src.strip() and record.tgt.strip()):
        raise ValueError
    return record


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


def _append(file: Path, kept: bytes, lines: bytes) -> None:
    if lines:
        with naming_full_disk(file), file.open("ab") as stream:
            stream.truncate(len(kept))
            stream.write(b"\n" * (kept[-1:] not in b"\n") + lines)
            stream.flush()
            os.fsync(stream.fileno())


def _complete(copy: Path, original: Path) -> None:
    """Add the lines that the copy lacks."""
    kept, wanted = whole_lines(copy), whole_lines(original)
    if wanted.startswith(kept):
        lacking = wanted[len(kept) :]
    else:
        held = set(kept.splitlines())
        lacking = b"".join(line + b"\n" for line in wanted.splitlines() if line not in held)
    if lacking and not _is_ours_alone(copy):
        (scratch := original.with_suffix(".copy")).write_bytes(kept)
        scratch.replace(copy)
    _append(copy, kept, lacking)


def _is_ours_alone(file: Path) -> bool:
    """To write through a link would change DVC's cache."""
    return os.access(file, os.W_OK) and not file.is_symlink() and file.stat().st_nlink == 1
