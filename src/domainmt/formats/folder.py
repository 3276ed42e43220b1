"""Translating all that a folder holds. A file is done again only if something about it changed."""

import logging
import os
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from tqdm import tqdm

from domainmt import __version__
from domainmt.errors import InputError
from domainmt.formats.base import Unsuited
from domainmt.formats.columns import NoColumns
from domainmt.formats.destinations import NO_TEXT, OTHER_LANGUAGE, Task, tasks_in
from domainmt.formats.filling import translate_file
from domainmt.formats.preflight import check_files, check_folders
from domainmt.formats.receipts import Stamp, is_untouched, keep_stamp, stamp_of
from domainmt.formats.resources.places import review_path
from domainmt.formats.summary import BEHIND, Summary
from domainmt.progress import progress
from domainmt.storage import FullDisk, digest, digest_of
from domainmt.text.languages import MissingLanguage
from domainmt.text.segment import Segment, Translate, Translation

log = logging.getLogger(__name__)

_UNSEEN = re.compile(
    r"\..*|~\$.*|.*~|__MACOSX|__pycache__"
    r"|node_modules|vendor|Pods|venv|site-packages|.*\.(?:dist|egg)-info"
)


def translate_path(
    source: Path,
    target: Path | None,
    translate: Translate,
    src: str,
    tgt: str,
    encoding: str | None = None,
    *,
    min_quality: float = 0,
    redo_fuzzy: bool = False,
    made_with: Sequence[object] = (),
    glossary: Path | None = None,
) -> Summary:
    """Translate a file, or each file of a folder. `translate` is not called before a gap is met.

    A file's fault is raised if it is alone, and else is listed in the summary. `made_with` is all
    that decides the translations: JSON values, and paths that stand for their content. The
    `glossary` may lie in the folder, and its gaps are meant.
    """
    if not 0 <= min_quality <= 1:
        raise InputError(f"the least quality is {min_quality}", "Give a number from 0 to 1.")
    summary = Summary(is_folder=source.is_dir())
    fill = partial(
        translate_file,
        src=src,
        tgt=tgt,
        encoding=encoding,
        min_quality=min_quality,
        redo_fuzzy=redo_fuzzy,
    )
    if not summary.is_folder:
        before = _date(target)
        with progress("translating", "segments") as bar:
            watched = summary.watching(translate, target, min_quality, bar.update)
            summary.counts = fill(source, target, watched)
        if target:
            (summary.unchanged if _date(target) == before else summary.written).append(target)
        return summary

    target = check_folders(source, target)
    files = [
        it for it in _walk(source, target, summary) if not (glossary and glossary.samefile(it))
    ]
    tasks, summary.passed_over = tasks_in(files, source, target, src, tgt, encoding)
    settings = [__version__, src, tgt, encoding, min_quality, redo_fuzzy]
    with progress("translating", "files", total=len(tasks)) as bar:
        key = digest_of([*settings, *_contents(made_with, tasks)])
        run = _Run(fill, translate, encoding, min_quality, key, summary, bar)
        for task in tasks:
            run.attempt(task)
            bar.update()
    if not (summary.written or summary.unchanged or summary.failed or run.has_left_some):
        reasons = "; ".join(f"{file}: {why}" for file, why in [*summary.passed_over.items()][:3])
        cause = f"it has no file to translate from '{src}' to '{tgt}'"
        raise InputError(cause + (reasons and f" ({reasons})"), "Check the path.", file=source)
    return summary


def _walk(root: Path, output: Path, summary: Summary) -> Iterator[Path]:
    """Tools' own files are left out, as are the outputs. Links to folders are not followed."""

    def fail(error: OSError) -> None:
        fault = InputError(f"it cannot be read ({error.strerror})", file=error.filename)
        summary.failed[Path(error.filename)] = fault
        log.error("error: %s", fault)

    for name, folders, files in os.walk(root, onerror=fail):
        seen = (Path(name, each) for each in sorted(folders) if not _UNSEEN.fullmatch(each))
        folders[:] = [each.name for each in seen if each.resolve() != output.resolve()]
        found = (Path(name, each) for each in sorted(files) if not _UNSEEN.fullmatch(each))
        yield from filter(os.path.isfile, found)


@dataclass
class _Run:
    fill: Callable[..., Counter[str]]
    translate: Translate
    encoding: str | None
    min_quality: float
    settings: str  # a digest
    summary: Summary
    bar: tqdm
    segments: int = 0
    is_broken: bool = False  # the translator has failed, and would for every file
    has_left_some: bool = False

    def attempt(self, task: Task) -> None:
        first = self.summary.first
        try:
            self._update(task)
            return
        except Exception as error:  # what a library makes of one odd file must not stop the rest
            if self.is_broken or isinstance(error, FullDisk):
                raise
            if isinstance(error, Unsuited | MissingLanguage | NoColumns):
                is_text = isinstance(error, MissingLanguage)
                self.summary.passed_over[task.source] = OTHER_LANGUAGE if is_text else NO_TEXT
            else:
                own = InputError(f"it cannot be translated ({error!r})", file=task.source)
                self.summary.failed[task.source] = error if isinstance(error, InputError) else own
                log.error("error: %s", self.summary.failed[task.source])
        self.summary.first = first

    def _update(self, task: Task) -> None:
        target, stamp, before = task.target, stamp_of(task.target), _date(task.target)
        is_as_left = stamp and before and stamp.output == _output(task)
        if (
            stamp
            and is_as_left
            and (stamp.inputs, stamp.settings) == (_inputs(task), self.settings)
        ):
            self.summary.unchanged.append(target)
            return
        format = check_files(task.source, target, self.encoding)
        is_document = format.kind == "document"
        if is_document and not all(map(is_untouched, filter(None, (target, task.earlier)))):
            is_behind = stamp and stamp.inputs != _inputs(task)
            reason = BEHIND if is_behind else "translated already"
            self.summary.passed_over[task.source], self.has_left_some = reason, True
            return
        # Once a person has worked on the output, it outranks the input folder's own translations.
        is_derived = not before or bool(stamp and is_as_left and stamp.is_derived)
        inputs = _inputs(task)
        watched = self.summary.watching(self._translate, target, self.min_quality, self._advance)
        earlier = task.earlier if format.dialect or (is_derived and not is_document) else None
        self.summary.counts += self.fill(task.source, target, watched, earlier=earlier)
        (self.summary.unchanged if _date(target) == before else self.summary.written).append(target)
        if target.exists():
            keep_stamp(target, Stamp(inputs, self.settings, _output(task), is_derived))

    def _translate(self, segments: Iterable[Segment]) -> Iterator[Translation]:
        try:
            yield from self.translate(segments)
        except Exception:
            self.is_broken = True
            raise

    def _advance(self) -> None:
        self.segments += 1
        self.bar.set_postfix_str(f"{self.segments:,} segments", refresh=False)
        self.bar.miniters = 0  # else tqdm waits for the next file
        self.bar.update(0)


def _inputs(task: Task) -> str:
    files = filter(None, (task.source, task.earlier))
    return digest_of([digest(file) for file in files if file.resolve() != task.target.resolve()])


def _output(task: Task) -> str:
    return digest_of([digest(task.target), digest(review_path(task.target))])


def _contents(made_with: Sequence[object], tasks: Sequence[Task]) -> Iterator[object]:
    """A memory that holds an output changes with every run, and so cannot call for another."""
    outputs = [task.target.resolve() for task in tasks]
    for part in made_with:
        if not isinstance(part, Path):
            yield part
        elif not any(output.is_relative_to(part.resolve()) for output in outputs):
            yield digest(part)


def _date(file: Path | None) -> tuple[int, int] | None:
    return (file.stat().st_ino, file.stat().st_mtime_ns) if file and file.exists() else None
