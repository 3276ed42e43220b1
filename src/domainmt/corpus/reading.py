"""One stream of pairs from the user's files, folders, archives and OPUS names."""

import pickle
import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from itertools import islice
from pathlib import Path
from typing import Any
from unicodedata import normalize

from domainmt.corpus.planning import Task, plan_reading
from domainmt.corpus.remote import REMOTE
from domainmt.corpus.swapped import refuse_swapped, refuse_third_language
from domainmt.corpus.tally import Tally
from domainmt.errors import InputError
from domainmt.formats.archives import reporting_faults
from domainmt.formats.base import Request, Unsuited
from domainmt.formats.columns import NoColumns
from domainmt.formats.encoding import UnnamedEncoding, check_encoding
from domainmt.formats.limits import check_segment
from domainmt.text.languages import MissingLanguage
from domainmt.text.pair import Pair

__all__ = ["NothingUsable", "Tally", "read_corpus"]

_BATCH = 128  # pairs that are checked and spooled together
_Batch = list[tuple[Any, ...]]


class NothingUsable(InputError):
    """A path that was named has no pair in it."""


def read_corpus(
    paths: Sequence[Path | str],
    src: str,
    tgt: str | None,
    tally: Tally | None = None,
    *,
    encoding: str | None = None,
    check_languages: bool = True,
    output: Path | None = None,
) -> Iterator[Pair]:
    """Every pair under `paths`, in a fixed order, labelled, with ids unique across files.

    With no `tgt`, only source text is read. `tally` is complete once the stream has ended.
    `encoding` is that of the files that declare none and are not UTF-8. The command's own
    `output` is not read.
    """
    if not paths:
        raise InputError("no files were given", "Name a file or a folder.")
    if tgt and src.lower() == tgt.lower():
        raise InputError(f"the source and target languages are both '{src}'", "Change one.")
    if encoding:
        check_encoding(encoding)
    tally = Tally() if tally is None else tally
    with ExitStack() as stack:
        plan = plan_reading([Path(path) for path in paths], src, tgt, stack, encoding, output)
        done: set[Task] = set()
        keys: Counter[str] = Counter()
        for path, tasks in plan.tasks.items():
            tally.passed_over |= plan.passed_over[path]
            for task in tasks:
                if task not in done:
                    done.add(task)
                    keys[task.key] += 1
                    key = task.key if keys[task.key] == 1 else f"{task.key}~{keys[task.key]}"
                    pairs = _run(task, key, Request(src, tgt), tally)
                    # A fetched corpus is not the user's to correct.
                    is_checked = check_languages and not task.name.startswith(REMOTE)
                    yield from refuse_swapped(pairs, src, tgt, task.name) if is_checked else pairs
            if not any(tally.kept[task.name] for task in tasks):
                raise _nothing_usable(path, tasks, plan.passed_over[path], tally)


def _run(task: Task, key: str, request: Request, tally: Tally) -> Iterator[Pair]:
    batches, kept = _batches(task, key, request), 0
    try:
        for batch in batches if task.named else _all_or_none(batches):
            kept += len(batch)
            yield from map(Pair._make, batch)
    except InputError as error:
        # A file in a legacy encoding is sound, and one option reads it: it is not left out.
        if task.named or isinstance(error, UnnamedEncoding):
            raise
        if isinstance(error, MissingLanguage | NoColumns | Unsuited):
            tally.passed_over[task.name] = error.cause
        else:
            tally.pass_over_unreadable(task.name, error)
    else:
        tally.kept[task.name], tally.skipped[task.name] = kept, request.skipped


def _batches(task: Task, key: str, request: Request) -> Iterator[_Batch]:
    with reporting_faults(task.name):
        pairs = refuse_third_language(task.read(request), request.src, request.tgt, task.name)
        while batch := [  # macOS splits accents off their letters, and NFC joins them
            (
                normalize("NFC", src),
                normalize("NFC", tgt),
                f"{key}#{doc}" if doc else None,
                label or task.label,
            )
            for src, tgt, doc, label in islice(pairs, _BATCH)
        ]:
            for side in islice(zip(*batch, strict=True), 2):
                check_segment(max(side, key=len), task.name)
            yield batch


def _all_or_none(batches: Iterator[_Batch]) -> Iterator[_Batch]:
    """Hold a file's pairs back until its end, since a fault puts the earlier ones in doubt."""
    with tempfile.SpooledTemporaryFile(2**24) as spool:
        for batch in batches:
            pickle.dump(batch, spool)
        end, _ = spool.tell(), spool.seek(0)
        while spool.tell() < end:
            yield pickle.load(spool)


def _nothing_usable(
    path: Path, tasks: list[Task], passed_over: dict[str, str], tally: Tally
) -> InputError:
    reasons = {task.name: _why_empty(task.name, tally) for task in tasks}
    if len(reasons) == 1 and tasks[0].named:
        return NothingUsable(reasons[tasks[0].name], "Give a file that has text in it.", file=path)
    lines = [f"\n  {name}: {reason}" for name, reason in (reasons | passed_over).items()]
    more = f"\n  and {len(lines) - 10:,} more" if len(lines) > 10 else ""
    remedy = f"Check the path and the languages.{''.join(lines[:10])}{more}"
    return NothingUsable("nothing in it can be read" if lines else "it is empty", remedy, file=path)


def _why_empty(name: str, tally: Tally) -> str:
    if name in tally.passed_over:
        return tally.passed_over[name]
    skipped = ", ".join(f"{count:,} {why}" for why, count in tally.skipped[name].items())
    return f"it has no usable entries (skipped: {skipped})" if skipped else "it has no entries"
