"""Translating a file into a file of the same format, and keeping the work that it holds."""

import os
import shutil
import sys
import tempfile
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from domainmt.errors import InputError
from domainmt.formats.archives import compressing, decompressed, reporting_faults
from domainmt.formats.base import Source
from domainmt.formats.endings import Format, compression_of
from domainmt.formats.job import Job, Unit
from domainmt.formats.preflight import check_files
from domainmt.formats.receipts import keep_receipt, receipt_for
from domainmt.formats.updating import has_everything, work_to_carry, would_lose
from domainmt.storage import atomic, naming_full_disk
from domainmt.text.segment import Segment, Translate, Translation


def translate_file(
    source: Path,
    target: Path | None,
    translate: Translate,
    src: str,
    tgt: str,
    encoding: str | None = None,
) -> Counter[str]:
    """Write `source` to `target` with its gaps filled, and count its segments by what befell them.

    Translations that `target` holds are kept, and a bilingual one may be `source`. Faults are
    found before anything is translated. If anything fails, `target` stays as it was. With no
    `target`, the result goes to stdout.
    """
    format, before = check_files(source, target, src), _state(target)
    in_place = target and before and target.samefile(source)
    origins = receipt_for(target) if target and not in_place else b""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        with naming_full_disk(folder.parent):
            job = first = Job(_opened(source, encoding, folder), translate, src, tgt)
            if target and (origins is None or any(origins)):
                job = _updating(format, job, _opened(target, encoding, folder), origins, folder)
            _rehearse(format, job, folder)
            result = _fill(format, job, folder / "filled")
        if _state(target) != before:
            cause = "it was changed during the translation, and is left as it is"
            raise InputError(cause, "Run the command again.", file=target)
        _write(result, target)
    is_described = job.origins or not job.counts["kept"]  # by a filler that calls `carry`
    if target and not in_place and job.source is first.source and is_described:
        keep_receipt(target, bytes(job.origins))
    return +job.counts


def _updating(
    format: Format, job: Job, existing: Source, origins: bytes | None, folder: Path
) -> Job:
    """The job that gives the input's text with the existing output's translations."""
    new, new_counts = _survey(format, job, job.source)
    try:
        old, old_counts = _survey(format, job, existing)
    except InputError as error:
        remedy = f"This output cannot be updated: mend it, or write to another file. {error.remedy}"
        raise InputError(error.cause, remedy, file=error.file, line=error.line) from None
    if format.merger:
        with suppress(InputError):  # an untouched output with nothing to keep is written anew
            if origins and not work_to_carry(old, new, origins, existing.name):
                return job
        with (folder / "merged").open("wb") as out:
            format.merge(job, existing, out)
        return _anew(job, replace(existing, open=lambda: (folder / "merged").open("rb")))
    if origins is None and old and has_everything(old, new):
        return _anew(job, existing)
    carried = work_to_carry(old, new, origins, existing.name)
    unseen = not old or old_counts["no source text"] > new_counts["no source text"]
    if (origins is None and unseen) or (not format.portable and (carried or origins is None)):
        raise would_lose("it has other rows than the input, and what it holds", existing.name)
    return replace(job, carried=carried)


def _rehearse(format: Format, job: Job, folder: Path) -> None:
    """Meet any fault of the file, however late it comes, before time is spent on decoding."""
    trial = replace(_anew(job, job.source), translate=_unchanged, carried=job.carried)
    result = _fill(format, trial, folder / "filled")
    if job.carried:
        try:  # an XML unit may use a namespace that only its own file declares
            _survey(format, job, result)
        except InputError as error:
            cause = f"the output's translations do not fit into it ({error.cause})"
            remedy = "Write to another file, with that output as --memory."
            raise InputError(cause, remedy, file=job.source.name) from None


def _survey(format: Format, job: Job, source: Source) -> tuple[list[Unit], Counter[str]]:
    units: list[Unit] = []
    survey = replace(_anew(job, source), translate=_unchanged, units=units)
    _fill(format, survey, Path(os.devnull))
    return units, survey.counts


def _fill(format: Format, job: Job, file: Path) -> Source:
    with file.open("wb") as out:
        format.fill(job, out)
    if job.refusals and set(job.counts) == {"other languages"}:
        raise job.refusals[0]
    # With nothing filled, not even a header or a column is added.
    is_changed = job.counts["filled"] or job.carried
    return Source.from_path(file, job.source.encoding) if is_changed else job.source


def _anew(job: Job, source: Source) -> Job:
    return Job(source, job.translate, job.src, job.tgt)


def _unchanged(segments: Iterable[Segment]) -> Iterator[Translation]:
    return (Translation(segment.text) for segment in segments)


def _opened(path: Path, encoding: str | None, folder: Path) -> Source:
    """The file's unpacked bytes. Formats read them more than once, so a pipe is copied first."""
    readable = path if path.is_file() else folder / "piped"
    with reporting_faults(str(path)), path.open("rb") as stream:
        if readable is not path:
            with readable.open("wb") as copy:
                shutil.copyfileobj(stream, copy)
    source = Source(str(path), lambda: readable.open("rb"), encoding)
    compression = compression_of(path)
    return decompressed(source, compression) if compression else source


def _write(result: Source, target: Path | None) -> None:
    with result.open() as stream:
        if target is None:
            return shutil.copyfileobj(stream, sys.stdout.buffer)
        with (
            atomic(target) as scratch,
            scratch.open("wb") as file,
            compressing(file, compression_of(target)) as out,
        ):
            return shutil.copyfileobj(stream, out)


def _state(path: Path | None) -> tuple[int, int] | None:
    return (path.stat().st_mtime_ns, path.stat().st_size) if path and path.is_file() else None
