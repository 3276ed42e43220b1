"""Translating a file into a file of the same format."""

import gzip
import shutil
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import IO

from domainmt.errors import InputError
from domainmt.formats.archives import decompressed
from domainmt.formats.base import Source
from domainmt.formats.delimited.filler import fill_delimited
from domainmt.formats.job import Job
from domainmt.formats.jsonl.filler import fill_jsonl
from domainmt.formats.plain.filler import fill_text
from domainmt.formats.po.filler import fill_po
from domainmt.formats.tmx.filler import fill_tmx
from domainmt.formats.xliff.filler import fill_xliff
from domainmt.storage import atomic
from domainmt.text.segment import Translate


def _fill_xlsx(job: Job, out: IO[bytes]) -> None:
    from domainmt.formats.xlsx.filler import fill_xlsx  # openpyxl is slow to import

    fill_xlsx(job, out)


_FILLERS: dict[str, Callable[[Job, IO[bytes]], None]] = {
    **dict.fromkeys((".tsv", ".tab", ".csv"), fill_delimited),
    **dict.fromkeys((".xlsx", ".xlsm"), _fill_xlsx),
    **dict.fromkeys((".jsonl", ".ndjson"), fill_jsonl),
    **dict.fromkeys((".po", ".pot"), fill_po),
    **dict.fromkeys((".xlf", ".xliff", ".sdlxliff", ".mqxliff", ".mxliff"), fill_xliff),
    ".tmx": fill_tmx,
}
# Any other ending is text. Line by line, these would come out broken.
_NOT_TEXT = {".docx", ".json", ".mo", ".ods", ".odt", ".parquet", ".pdf", ".xls", ".xml", ".zip"}


def translate_file(
    source: Path, target: Path, translate: Translate, src: str, tgt: str
) -> Counter[str]:
    """Write `source` to `target` with its gaps filled, and count its segments by what befell them.

    `target` may be `source`. If anything fails, it stays as it was.
    """
    fill = _filler(source, target)
    try:
        with (
            atomic(target) as scratch,
            _opened(source) as original,
            tempfile.TemporaryFile() as out,
        ):
            job = Job(original, translate, src, tgt)
            fill(job, out)
            if job.refusals and set(job.counts) == {"other languages"}:
                raise job.refusals[0]
            out.seek(0)
            # With nothing filled, not even a header or a column is added.
            with out if job.counts["filled"] else original.open() as result:
                _write(result, scratch, packed=target.suffix.lower() == ".gz")
    except (FileNotFoundError, FileExistsError, NotADirectoryError, PermissionError) as error:
        raise InputError(
            f"it cannot be opened ({error.strerror})", "Check the path.", file=error.filename
        ) from None
    return +job.counts


def is_plain_text(path: Path) -> bool:
    return _ending(path) not in _FILLERS


def _filler(source: Path, target: Path) -> Callable[[Job, IO[bytes]], None]:
    ours, theirs = _ending(source), _ending(target)
    if not source.exists():
        raise InputError("there is no such file", "Check the path.", file=source)
    for path in (source, target):
        if path.is_dir():
            raise InputError("it is a folder", "Name a file.", file=path)
    if ours in _NOT_TEXT:
        remedy = f"Give plain text, or a file that ends in {', '.join(_FILLERS)}."
        raise InputError(f"{ours} files cannot be translated", remedy, file=source)
    fill = _FILLERS.get(ours, fill_text)
    if theirs in _NOT_TEXT or _FILLERS.get(theirs, fill) is not fill:
        cause = f"the output has the format of {source.name}, which is not {theirs}"
        raise InputError(cause, f"End its name in {ours or '.txt'}.", file=target)
    return fill


def _ending(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix


@contextmanager
def _opened(path: Path) -> Iterator[Source]:
    """The file's unpacked bytes. Formats read them more than once, so a pipe is copied first."""
    with tempfile.TemporaryDirectory() as folder:
        readable = path if path.is_file() else Path(folder, "copy")
        if readable is not path:
            with path.open("rb") as pipe:
                _write(pipe, readable, packed=False)
        source = Source(str(path), lambda: readable.open("rb"))
        yield decompressed(source, ".gz") if path.suffix.lower() == ".gz" else source


def _write(stream: IO[bytes], path: Path, packed: bool) -> None:
    # With no name or time in its header, the same text packs to the same bytes.
    with (
        path.open("wb") as file,
        gzip.GzipFile("", "wb", fileobj=file, mtime=0) if packed else nullcontext(file) as out,
    ):
        shutil.copyfileobj(stream, out)
