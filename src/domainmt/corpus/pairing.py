"""Which plain-text files belong together, going by their names: `train.en`, `train.de`."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from domainmt.corpus.walking import File, neighbours, on_disk
from domainmt.formats.endings import FORMATS
from domainmt.formats.resources.places import relatives
from domainmt.text.languages import best_match, language_of

_SOURCE = ("src", "source")
_TARGET = ("tgt", "trg", "target")
_DOCUMENTS = ("doc", "docs", "docid", "docids", "doc_ids", "doc-ids", "documents", "ids")


@dataclass(frozen=True)
class Aligned:
    """Files whose names differ only in a mark: a language, `src`, `tgt` or `docids`."""

    stem: str
    src: File
    tgt: File | None
    ids: File | None
    members: tuple[File, ...]  # these and any in other languages
    languages: tuple[str, ...]


def find_aligned(files: Iterable[File], src: str, tgt: str | None) -> list[Aligned]:
    """The sets of files that have one in the source language. No file is in two of them."""
    groups: dict[tuple[str, str], dict[str, File]] = defaultdict(dict)
    for file in files:
        for folder, stem, mark in _readings(file):
            groups[folder, stem].setdefault(mark, file)

    # A name can be read in several ways: the readings that find a partner come first.
    found = [_align(stem, marked, src, tgt) for (_, stem), marked in groups.items()]
    taken: set[File] = set()
    chosen = []
    for group in sorted(
        filter(None, found), key=lambda group: (not group.tgt, -len(group.members))
    ):
        if taken.isdisjoint(group.members):
            taken.update(group.members)
            chosen.append(group)
    return chosen


def with_partners(path: Path, src: str, tgt: str | None) -> list[Path]:
    """The path, or the whole set of aligned files or resource files that it stands for."""
    for group in find_aligned(neighbours(path), src, tgt) if path.is_file() else ():
        members = [Path(file.source.name) for file in group.members]
        if path in members:
            return members
    if path.is_file() and is_resource(on_disk(path)):
        return relatives(path)
    return [path]


def is_resource(file: File) -> bool:
    return file.ending in FORMATS and bool(FORMATS[file.ending].dialect)


def stated_language(file: File) -> str | None:
    """The language in a name such as `a.de` or `a.de.txt`. `it.txt` may be about computers."""
    _, dot, mark = _bare_name(file).rpartition(".")
    return mark if dot and language_of(mark) else None


def _align(stem: str, marked: dict[str, File], src: str, tgt: str | None) -> Aligned | None:
    def first(marks: Iterable[str | None]) -> File | None:
        return next((marked[mark] for mark in marks if mark in marked), None)

    mark = best_match(src, marked)
    source = first([mark, *_SOURCE])
    if source is None:
        return None
    others = [other for other in marked if other != mark]
    target = first([best_match(tgt, others), *_TARGET]) if tgt else None
    languages = tuple(filter(language_of, marked))
    members = tuple(marked.values())
    return Aligned(stem, source, target, first(_DOCUMENTS), members, languages)


def _bare_name(file: File) -> str:
    return file.path.stem if file.ending == ".txt" else file.path.name


def _is_mark(text: str) -> bool:
    return text in _SOURCE + _TARGET + _DOCUMENTS or language_of(text) is not None


def _readings(file: File) -> Iterator[tuple[str, str, str]]:
    """Each way to see a mark in the file's path: the folder and stem without it, and the mark."""
    name, folder = _bare_name(file), file.path.parent
    plain = file.ending == ".txt" or not file.ending
    if _is_mark(name.lower()):
        yield str(folder), "", name.lower()
    for gap in re.finditer(r"[._ -]" if plain else r"\.", name):
        before, after = name[: gap.start()], name[gap.end() :]
        if _is_mark(after.lower()):
            yield str(folder), before, after.lower()
        if (plain or after in ("train", "dev", "test")) and _is_mark(before.lower()):
            yield str(folder), after, before.lower()
    if plain:
        for at, part in enumerate(folder.parts[-2:], max(len(folder.parts) - 2, 0)):
            if _is_mark(part.lower()) and part.lower() not in _DOCUMENTS:
                masked = (*folder.parts[:at], "*", *folder.parts[at + 1 :])
                yield "/".join(masked), name, part.lower()
