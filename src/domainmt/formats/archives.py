"""The contents of compressed files and zip archives, within the limit on unpacked size."""

import bz2
import gzip
import io
import lzma
import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from dataclasses import replace
from functools import partial
from pathlib import Path, PurePath
from typing import IO, Any

from domainmt.errors import InputError
from domainmt.formats.base import Source
from domainmt.formats.limits import check_unpacked
from domainmt.storage import naming_full_disk, reports_full_disk

ZIP_ENDINGS = (".zip", ".whl")
DECOMPRESSORS: dict[str, Callable[..., AbstractContextManager[Any]]] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
}


@contextmanager
def reporting_faults(name: str) -> Iterator[None]:
    """Turn the ways in which reading a file's bytes can fail into messages."""
    try:
        yield
    except (OSError, EOFError, zipfile.BadZipFile, zlib.error, lzma.LZMAError) as error:
        if reports_full_disk(error):
            raise
        if isinstance(error, OSError) and error.strerror:
            raise InputError(f"it cannot be read ({error.strerror})", file=name) from None
        cause = f"it is damaged, or not what its name says ({error})"
        raise InputError(cause, "Copy or download it again.", file=name) from None


def compression_of(path: PurePath) -> str | None:
    return path.suffix.lower() if path.suffix.lower() in DECOMPRESSORS else None


def unpacked(source: Source, path: PurePath) -> Source:
    """The contents of a file, which is compressed if its path says so."""
    if not (ending := compression_of(path)):
        return source
    return replace(source, open=lambda: io.BufferedReader(_Unpacking(source, ending), 2**16))


def compressing(file: IO[bytes], ending: str | None) -> AbstractContextManager[Any]:
    """A stream that packs into `file` as the ending says, if there is one."""
    if ending == ".gz":  # with no name or time in its header, the same text gives the same bytes
        return gzip.GzipFile("", "wb", fileobj=file, mtime=0)
    return DECOMPRESSORS[ending](file, "wb") if ending else nullcontext(file)


def zip_members(source: Source, stack: ExitStack) -> dict[str, Source]:
    """An archive's files by their paths inside it. They can be read until `stack` closes."""
    with reporting_faults(source.name):
        archive = stack.enter_context(zipfile.ZipFile(stack.enter_context(open_seekable(source))))
    members = [member for member in archive.infolist() if not member.is_dir()]
    packed = sum(member.compress_size for member in members)
    check_unpacked(sum(member.file_size for member in members), packed, source.name)

    def open_member(member: zipfile.ZipInfo) -> IO[bytes]:
        try:
            return archive.open(member)
        except RuntimeError:
            cause = "it has a password, or an unusual kind of compression"
            raise InputError(cause, "Unpack it yourself.", file=source.name) from None

    paths = {member.filename.replace("\\", "/").strip("/"): member for member in members}
    return {
        path: Source(f"{source.name}/{path}", partial(open_member, member), source.encoding)
        for path, member in paths.items()
    }


@contextmanager
def open_seekable(source: Source) -> Iterator[IO[bytes]]:
    """A stream with cheap seeks, for formats whose index is at the end."""
    with source.open() as stream:
        if isinstance(getattr(stream, "raw", None), io.FileIO):
            yield stream
            return
        with tempfile.TemporaryFile() as copy:
            with naming_full_disk(Path(tempfile.gettempdir())):
                shutil.copyfileobj(stream, copy)
                copy.seek(0)
            yield copy


class _Unpacking(io.RawIOBase):
    """Checks the unpacked size while reading, since these formats do not state it beforehand."""

    def __init__(self, source: Source, ending: str) -> None:
        self._stack = ExitStack()
        self._name = source.name
        self._packed = self._stack.enter_context(source.open())
        self._unpacked = self._stack.enter_context(DECOMPRESSORS[ending](self._packed))

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        with reporting_faults(self._name):
            count: int = self._unpacked.readinto(buffer)
        check_unpacked(self._unpacked.tell(), self._packed.tell(), self._name)
        return count

    def close(self) -> None:
        self._stack.close()
        super().close()
