"""Translating a file into a file of the same format, and keeping the work that it holds."""

import hashlib
import os
import shutil
import sys
import tempfile
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path

from domainmt.errors import InputError
from domainmt.formats.archives import reporting_faults, unpacked
from domainmt.formats.base import Source
from domainmt.formats.endings import Format
from domainmt.formats.job import Job, Unit
from domainmt.formats.preflight import check_files
from domainmt.formats.receipts import keep_receipt, receipt_for
from domainmt.formats.saving import writing
from domainmt.formats.updating import has_everything, work_to_carry
from domainmt.storage import naming_full_disk
from domainmt.text.segment import Segment, Translate, Translation


def translate_file(
    source: Path,
    target: Path | None,
    translate: Translate,
    src: str,
    tgt: str,
    encoding: str | None = None,
    *,
    min_quality: float = 0,
    redo_fuzzy: bool = False,
    earlier: Path | None = None,
) -> Counter[str]:
    """Write `source` to `target` with its gaps filled, and count its segments by what befell them.

    Translations that `target` holds are kept: in it where they have a place, and else in a backup.
    A bilingual `target` may be `source`. Faults are found before anything is translated. If
    anything fails, `target` stays as it was. With no `target`, the result goes to stdout.

    `translate` is not called if there is no gap. With `earlier`, that file's translations are kept
    in place of `target`'s.
    """
    format = check_files(source, target, encoding, src)
    with tempfile.TemporaryDirectory() as name:
        with naming_full_disk(Path(name).parent):
            opened = _opened(source, encoding, Path(name))
        job = Job(opened, translate, src, tgt, target, min_quality, redo_fuzzy)
        if format.dialect:
            from domainmt.formats.resources.filling import translate_resource

            translate_resource(job, earlier)
        else:
            job = _translate(format, job, earlier, Path(name))
    return +job.counts


def _translate(format: Format, first: Job, earlier: Path | None, folder: Path) -> Job:
    """Write the output, and give the job whose pass made it."""
    job, target, before = first, first.target, _state(first.target)
    in_place = target and before and target.samefile(job.source.name)
    kept = earlier or target
    origins = receipt_for(kept) if kept and not in_place else b""
    back_up = origins is None or any(origins)
    with naming_full_disk(folder.parent):
        if kept and back_up and format.kind != "document":
            existing = _opened(kept, job.source.encoding, folder)
            job, back_up = _updating(format, job, existing, origins, folder)
        trial, result = _rehearse(format, job, folder)
        if trial.counts["filled"]:
            result = _fill(format, job, folder / "filled")
        else:
            job = trial
    if _state(target) != before:
        cause = "it was changed during the translation, and is left as it is"
        raise InputError(cause, "Run the command again.", file=target)
    if not (target and before and _is_written(result, target)):
        output = writing(target, back_up and not earlier) if target else None
        with result.open() as stream, output or nullcontext(sys.stdout.buffer) as out:
            shutil.copyfileobj(stream, out)
    if target and not in_place and job.source is first.source:
        keep_receipt(target, bytes(job.origins))
    return job


def _updating(
    format: Format, job: Job, existing: Source, origins: bytes | None, folder: Path
) -> tuple[Job, bool]:
    """The job that keeps the existing output's translations, and whether anything is left out."""
    new = _survey(format, job, job.source)
    try:
        old = _survey(format, job, existing)
    except InputError as error:
        remedy = f"This output cannot be updated: mend it, or write to another file. {error.remedy}"
        raise InputError(error.cause, remedy, file=error.file, line=error.line) from None
    if origins is None and not format.merger and old and has_everything(old, new):
        return _anew(job, existing), False
    carried, is_partial = work_to_carry(old, new, origins, existing.name)
    if format.merger and (carried or is_partial):
        with (folder / "merged").open("wb") as out:
            format.merge(job, existing, out)
        return _anew(job, replace(existing, open=lambda: (folder / "merged").open("rb"))), False
    return replace(job, carried=carried), is_partial


def _rehearse(format: Format, job: Job, folder: Path) -> tuple[Job, Source]:
    """Meet any fault of the file, however late it comes, before time is spent on decoding."""
    trial = replace(_trial(job, job.source), carried=job.carried)
    result = _fill(format, trial, folder / "filled")
    if job.carried:
        try:  # an XML unit may use a namespace that only its own file declares
            _survey(format, job, result)
        except InputError as error:
            cause = f"the output's translations do not fit into it ({error.cause})"
            remedy = "Write to another file, with that output as --memory."
            raise InputError(cause, remedy, file=job.source.name) from None
    return trial, result


def _survey(format: Format, job: Job, source: Source) -> list[Unit]:
    units: list[Unit] = []
    survey = replace(_trial(job, source), units=units)
    _fill(format, survey, Path(os.devnull))
    return units


def _fill(format: Format, job: Job, file: Path) -> Source:
    with file.open("wb") as out:
        format.fill(job, out)
    if job.refusals and set(job.counts) == {"other languages"}:
        raise job.refusals[0]
    # With nothing filled, not even a header or a column is added.
    is_changed = job.counts["filled"] or job.counts["withheld"] or job.carried
    return Source.from_path(file, job.source.encoding) if is_changed else job.source


def _anew(job: Job, source: Source) -> Job:
    return Job(source, job.translate, job.src, job.tgt, job.target, job.min_quality, job.redo_fuzzy)


def _trial(job: Job, source: Source) -> Job:
    return replace(_anew(job, source), translate=_unchanged, is_trial=True)


def _unchanged(segments: Iterable[Segment]) -> Iterator[Translation]:
    return (Translation(segment.text) for segment in segments)


def _opened(path: Path, encoding: str | None, folder: Path) -> Source:
    """The file's unpacked bytes. Formats read them more than once, so a pipe is copied first."""
    readable = path if path.is_file() else folder / "piped"
    with reporting_faults(str(path)), path.open("rb") as stream:
        if readable is not path:
            with readable.open("wb") as copy:
                shutil.copyfileobj(stream, copy)
    return unpacked(Source(str(path), lambda: readable.open("rb"), encoding), path)


def _is_written(result: Source, target: Path) -> bool:
    """Whether the target is the result already, and so may keep its date."""
    try:
        with result.open() as new, unpacked(Source.from_path(target), target).open() as old:
            return len({hashlib.file_digest(each, "sha256").digest() for each in (new, old)}) == 1  # type: ignore[call-overload]
    except InputError:  # an output that cannot be unpacked
        return False


def _state(path: Path | None) -> tuple[int, int] | None:
    return (path.stat().st_mtime_ns, path.stat().st_size) if path and path.is_file() else None
