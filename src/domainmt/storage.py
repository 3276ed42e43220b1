"""Outputs that appear whole or not at all, and JSON that states its format."""

import errno
import hashlib
import json
import os
import re
import shutil
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from itertools import chain
from pathlib import Path
from typing import Any

from domainmt.errors import InputError

PACKAGE = Path(__file__).parent

# The system's words, which Rust and Arrow pass on in errors of their own, and SQLite's.
_FULL_DISK = re.compile(r"no space left|not enough space|quota exceeded|disk is full", re.I)
_NO_ROOM = 2**16  # bytes


class FullDisk(OSError):
    """A full disk that has been named, so that no enclosing block blames its own."""


def check_output(output: Path | None, inputs: Iterable[Path | str | None] = ()) -> None:
    """Refuse, before any work, a file that cannot be written or that is among those read.

    An input that is a folder stands for the files in it. One that is no path is ignored.
    """
    if output is None:
        return
    try:
        output.stat()
    except FileNotFoundError:
        pass
    except OSError as error:
        cause = f"it cannot be written ({error.strerror})"
        raise InputError(cause, "Check the path.", file=output) from None
    if output.is_dir():
        raise InputError("it is a folder", "Name the file to write.", file=output)
    if output.exists() and not output.is_file():
        return  # a device or a pipe has nothing to lose
    if output.exists():
        if any(_leads_to(Path(path), output) for path in inputs if path):
            cause = "it is also read by this command, and would be lost"
            raise InputError(cause, "Write to another file.", file=output)
        if not (os.access(output, os.W_OK) and output.stat().st_mode & 0o222):  # root has access
            remedy = "Make it writable, or write to another file."
            raise InputError("it is read-only", remedy, file=output)
    folder = next(folder for folder in output.resolve().parents if folder.exists())
    if not os.access(folder, os.W_OK | os.X_OK):
        raise InputError(f"the folder {folder} is read-only", "Write elsewhere.", file=output)


def _leads_to(path: Path, file: Path) -> bool:
    """Whether `path`, or anything under it, is `file` by any name."""
    if not path.is_dir():
        return path.exists() and path.samefile(file)
    real = file.resolve()
    links = (link for link in path.rglob("*") if link.is_symlink() and link.exists())
    return any(real.is_relative_to(place.resolve()) for place in chain([path], links))


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a scratch path for a file or a folder, which becomes `path` if the block succeeds."""
    if path.exists() and not (path.is_file() or path.is_dir()):
        yield path  # a device or a pipe, such as /dev/stdout, must not be replaced
        return
    with suppress(FileNotFoundError):
        path.stat()  # a loop of links is an OSError here, and a RuntimeError in `resolve`
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{path.name}.{os.getpid()}.partial")
    replaced = path.with_name(f".{path.name}.old.{os.getpid()}.partial")
    _remove_abandoned(path)
    try:
        with naming_full_disk(path):
            yield scratch
        if scratch.is_dir() and path.exists():
            path.rename(replaced)  # to delete it in place would leave half of it after a kill
        elif path.is_file():
            shutil.copymode(path, scratch)
        scratch.replace(path)
    finally:
        remove(scratch)
        remove(replaced)


@contextmanager
def naming_full_disk(path: Path) -> Iterator[None]:
    """Report a full disk in one way, whichever library met it while writing `path`."""
    try:
        yield
    except (InputError, FullDisk):
        raise
    except Exception as error:
        folder = next(place for place in (path, *path.absolute().parents) if place.exists())
        free = shutil.disk_usage(folder).free
        # NumPy and torch say only that fewer bytes were written than they asked for.
        vague = isinstance(error, OSError | RuntimeError) and not getattr(error, "errno", None)
        if not (reports_full_disk(error) or (vague and free < _NO_ROOM)):
            raise
        temporary = Path(tempfile.gettempdir())
        # Libraries spool there unasked, and have cleared up by now. It is the one with less room.
        spooled = free > max(_NO_ROOM, shutil.disk_usage(temporary).free)
        if path == temporary or (spooled and temporary.stat().st_dev != folder.stat().st_dev):
            cause = "the temporary folder's disk is full. Free some space, or set TMPDIR."
            raise FullDisk(errno.ENOSPC, cause, str(temporary)) from error
        cause = "the disk is full. Free some space, and run the command again."
        raise FullDisk(errno.ENOSPC, cause, str(path)) from error


def reports_full_disk(error: BaseException) -> bool:
    numbered = isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT)
    return numbered or bool(_FULL_DISK.search(str(error)))


def _remove_abandoned(path: Path) -> None:
    """Remove what killed processes left while they were writing `path`."""
    pattern = re.compile(rf"\.{re.escape(path.name)}\.(?:old\.)?(\d+)\.partial(?:-journal)?")
    for other in path.parent.glob(".*.partial*"):
        if found := pattern.fullmatch(other.name):
            import psutil  # absent from bare GPU hosts, and rarely needed

            if int(found[1]) == os.getpid() or not psutil.pid_exists(int(found[1])):
                remove(other)


def remove(path: Path) -> None:
    """Remove a file or a folder, if it is there."""
    if path.is_dir():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def copy_folder(source: Path, target: Path) -> None:
    """Leave hidden files behind, but for reviews, and permissions: the source may be read-only."""
    target.mkdir(parents=True, exist_ok=True)
    for path in source.iterdir():
        if not path.name.startswith(".") or path.name.endswith(".review.csv"):
            (copy_folder if path.is_dir() else shutil.copyfile)(path, target / path.name)


def write_text(path: Path, text: str) -> None:
    with atomic(path) as scratch:
        scratch.write_text(text, encoding="utf-8", newline="\n")


def write_json(path: Path, value: object) -> None:
    write_text(path, json.dumps(value, indent=2, ensure_ascii=False) + "\n")


def json_line(value: object) -> str:
    """JSON that stays one line for readers that also split at Unicode's line separators."""
    text = json.dumps(value, ensure_ascii=False)
    return text.replace("\x85", r"\u0085").replace("\u2028", r"\u2028").replace("\u2029", r"\u2029")


def read_json(path: Path) -> Any:
    try:
        return json.loads(path.read_bytes())
    except ValueError as error:
        remedy = "Restore it with `dvc checkout`, or make it again with `dvc repro`."
        raise InputError(f"the file is damaged ({error})", remedy, file=path) from None


def write_metadata(path: Path, version: int, fields: Mapping[str, object]) -> None:
    write_json(path, {"format": version, **fields})


def read_metadata(path: Path, version: int) -> dict[str, Any]:
    """The fields of a metadata file whose format number is at most `version`."""
    fields: dict[str, Any] = read_json(path)
    check_format(fields.pop("format", None), version, path)
    return fields


def check_format(found: object, version: int, path: Path) -> None:
    if not isinstance(found, int):
        raise InputError("it has no format number, so domainmt did not write it", file=path)
    if found > version:
        cause = f"it is in format {found}, and this release reads up to format {version}"
        raise InputError(cause, "Upgrade domainmt.", file=path)


def digest(path: Path) -> str:
    """SHA-256 of a file, or of the names and contents of a folder's files."""
    if path.is_file():
        with path.open("rb") as stream:
            return hashlib.file_digest(stream, "sha256").hexdigest()
    files = sorted(file for file in path.rglob("*") if file.is_file())
    return digest_of([(file.relative_to(path).as_posix(), digest(file)) for file in files])


def digest_of(value: object) -> str:
    """SHA-256 of anything that JSON can hold."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


def code_digest(package: Path = PACKAGE) -> str:
    """SHA-256 of domainmt's code, templates and pages: the same for a checkout and its wheel."""
    found = {file.relative_to(package).as_posix(): file for file in package.rglob("*")}
    # Only a wheel has project/files. The rest is left by Python and by editors.
    stray = re.compile(r"^project/files/|(^|/)(\.|__pycache__/)|~$")
    names = sorted(
        name for name, file in found.items() if file.is_file() and not stray.search(name)
    )
    return digest_of([(name, digest(found[name])) for name in names])


def cache_folder(name: str) -> Path:
    """A folder for what can be made again: under DOMAINMT_CACHE, else the user's cache."""
    user_cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    return Path(os.environ.get("DOMAINMT_CACHE") or user_cache / "domainmt") / name
