"""The files under a path, through folders and archives, in a fixed order."""

import logging
import os
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath

from domainmt.errors import InputError, suggest
from domainmt.formats.archives import (
    DECOMPRESSORS,
    ZIP_ENDINGS,
    reporting_faults,
    unpacked,
    zip_members,
)
from domainmt.formats.base import Source
from domainmt.formats.limits import MAX_ARCHIVE_NESTING

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class File:
    """A file that may hold text. Its `path` and `key` lack the ending of any compression."""

    source: Source
    path: PurePosixPath  # absolute, and running on into archives
    key: str  # the same wherever the project lies; it makes document ids unique
    folders: tuple[str, ...] = ()  # between the path that the user gave and the file
    named: bool = False  # given by the user, not found
    fault: InputError | None = None  # why an archive that was found cannot be opened

    @property
    def ending(self) -> str:
        return self.path.suffix.lower()


def walk(path: Path, stack: ExitStack, encoding: str | None, output: Path | None) -> Iterator[File]:
    """The files at or under `path`. Those in archives can be read until `stack` closes."""
    if path.is_dir():
        for found in _descend(path, frozenset()):
            if output and _is_output(found, output):
                continue
            inner = found.relative_to(path)
            file = _on_disk(found, f"{_key(path)}/{inner.as_posix()}".removeprefix("./"), encoding)
            yield from _unpack(replace(file, folders=inner.parts[:-1]), stack)
    elif path.exists():
        yield from _unpack(replace(_on_disk(path, _key(path), encoding), named=True), stack)
    else:
        near = sorted(other.name for other in path.parent.glob("[!.]*") if other.exists())
        remedy = suggest(path.name, near) if 0 < len(near) <= 12 else "Check the path."
        raise InputError("there is no such file or folder", remedy, file=path)


def neighbours(path: Path, encoding: str | None = None) -> list[File]:
    """The files in the same folder as `path`, among which a line-aligned file has its partners."""
    with reporting_faults(str(path.parent)):
        others = sorted(other for other in path.parent.iterdir() if other.is_file())
    return [on_disk(other, encoding) for other in others]


def on_disk(path: Path, encoding: str | None = None) -> File:
    return _decompress(_on_disk(path, _key(path), encoding))


def is_hidden(name: str) -> bool:
    """Whether a file or folder is a tool's own: a backup, or Excel's lock file `~$terms.xlsx`."""
    return name.startswith((".", "~$")) or name.endswith("~") or name in ("__MACOSX", "__pycache__")


def _is_output(file: Path, output: Path) -> bool:
    """Whether it is the output, or the hidden file in which that is being written."""
    is_same = file.exists() and output.exists() and file.samefile(output)
    return is_same or file.name.startswith(f".{output.name}.")


def _absolute(path: Path) -> Path:
    """Links are not followed: DVC may have made the file a link into its cache."""
    return Path(os.path.normpath(path.absolute()))


def _key(path: Path) -> str:
    path = _absolute(path)
    return path.relative_to(Path.cwd()).as_posix() if path.is_relative_to(Path.cwd()) else path.name


def _on_disk(path: Path, key: str, encoding: str | None) -> File:
    source = Source(_printable(str(path)), lambda: path.open("rb"), encoding)
    return File(source, PurePosixPath(_printable(_absolute(path).as_posix())), _printable(key))


def _printable(name: str) -> str:
    """A file name may hold bytes that are not UTF-8, which no table or JSON file can."""
    return os.fsencode(name).decode(errors="backslashreplace")


def _descend(folder: Path, above: frozenset[Path]) -> Iterator[Path]:
    if folder.resolve() in above:  # a link back up
        return
    with reporting_faults(str(folder)):
        children = sorted(folder.iterdir())
    for child in children:
        if child.is_dir() and not is_hidden(child.name):
            yield from _descend(child, above | {folder.resolve()})
        else:
            yield child


def _decompress(file: File) -> File:
    if file.ending not in DECOMPRESSORS:
        return file
    source, key = unpacked(file.source, file.path), file.key[: -len(file.ending)]
    return replace(file, source=source, path=file.path.with_suffix(""), key=key)


def _unpack(file: File, stack: ExitStack, depth: int = 0) -> Iterator[File]:
    file = _decompress(file)
    if file.ending not in ZIP_ENDINGS or (is_hidden(file.path.name) and not file.named):
        yield file
        return
    try:
        if depth == MAX_ARCHIVE_NESTING:
            cause = f"archives are nested deeper than the limit of {MAX_ARCHIVE_NESTING}"
            raise InputError(cause, "Unpack the outer ones.", file=file.source.name)
        members = zip_members(file.source, stack)
    except InputError as error:
        if file.named:
            raise
        log.warning("%s", error)
        yield replace(file, fault=error)
        return
    paths = {name: tuple(name.split("/")) for name in members}
    wrapped = _is_wrapped([path for path in paths.values() if not any(map(is_hidden, path))], file)
    for name, parts in sorted(paths.items(), key=lambda item: item[1]):
        folders = parts[1:-1] if wrapped and not is_hidden(parts[0]) else parts[:-1]
        member = File(members[name], file.path / name, f"{file.key}/{name}", file.folders + folders)
        yield from _unpack(member, stack, depth + 1)


def _is_wrapped(paths: list[tuple[str, ...]], archive: File) -> bool:
    """Whether an archive's one top folder is just the folder that was zipped, and so no label."""
    tops = {path[0] for path in paths}
    if len(tops) != 1:
        return False
    return tops == {archive.path.stem} or len({path[1] for path in paths if len(path) > 2}) > 1
