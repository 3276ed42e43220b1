"""What to do with each file under the user's paths: how to read it, or why to pass it over."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path, PurePosixPath

from domainmt.corpus import opus, paracrawl
from domainmt.corpus.pairing import Aligned, find_aligned, is_resource, stated_language
from domainmt.corpus.remote import OPUS, PARACRAWL, REMOTE
from domainmt.corpus.resources import find_families, resource_reader
from domainmt.corpus.walking import File, is_hidden, neighbours, on_disk, walk
from domainmt.errors import InputError
from domainmt.formats.base import Request
from domainmt.formats.endings import CONVERSIONS, FORMATS
from domainmt.formats.plain import read_aligned, read_monolingual
from domainmt.formats.resources.places import relatives
from domainmt.text.languages import best_match, language_of
from domainmt.text.pair import Pair

_READABLE = {ending: format for ending, format in FORMATS.items() if format.reader}
_NOTES = re.compile(r"(readme|licen[cs]e|copying|changelog|notice|authors)(\.|$)", re.IGNORECASE)
_OF_A_LANGUAGE = re.compile(r"LC_MESSAGES|.+\.lproj")
_PARTS = ("train", "dev", "valid", "test")


@dataclass(frozen=True)
class Task:
    """One file, or one set of aligned files, to read."""

    name: str  # in messages and in the tally
    key: str  # put before its document ids
    label: str  # for rows that state none
    read: Callable[[Request], Iterator[Pair]]
    named: bool  # given by the user, so that being unusable is an error


@dataclass(frozen=True)
class Plan:
    """The tasks under each path, and the files that are passed over, with reasons."""

    tasks: dict[Path, list[Task]]
    passed_over: dict[Path, dict[str, str]]


def plan_reading(
    paths: Sequence[Path],
    src: str,
    tgt: str | None,
    stack: ExitStack,
    encoding: str | None,
    output: Path | None,
) -> Plan:
    """Plan to read each file once, even if several paths lead to it."""
    local = [path for path in paths if not str(path).startswith(REMOTE)]
    found = {path: list(walk(path, stack, encoding, output)) for path in local}
    files = {file.path: file for path in reversed(found) for file in found[path]}
    unrelated = {file: reason for file in files.values() if (reason := _unrelated(file, files))}
    related = [file for file in files.values() if file not in unrelated]
    groups = _groups(related, local, src, tgt, encoding)
    resources = {file.path for file in related if is_resource(file) and file.path not in groups}
    named = [path for path in local if path.is_file() and on_disk(path).path in resources]
    near = [on_disk(other, encoding) for path in named for other in relatives(path)]
    files = {file.path: file for file in near} | files
    resources |= {file.path for file in near}
    for family in find_families((files[path] for path in sorted(resources)), src, tgt):
        groups |= {file.path: family for file in family.members}
    scattered = len({path if path.is_dir() else path.parent for path in local}) > 1

    plan = Plan({path: [] for path in paths}, {path: {} for path in paths})
    for path in plan.tasks.keys() - found.keys():
        plan.tasks[path].append(_remote_task(str(path)))
    tasks: dict[PurePosixPath, Task] = {}
    for path, listed in found.items():
        for file in (files[file.path] for file in listed):
            group = groups.get(file.path)
            main = group.src if group else file
            if main.path not in tasks:
                try:
                    if file in unrelated:
                        raise InputError(unrelated[file])
                    if file.path in resources:
                        read = resource_reader(file, group, files, tgt)
                    else:
                        read = _reader(file, group, src, tgt)
                except InputError as error:
                    if file.named:
                        raise
                    plan.passed_over[path][file.source.name] = error.cause
                    continue
                label = _label(main, group, scattered, [src, tgt or src])
                tasks[main.path] = Task(
                    main.source.name, main.key, label, read, main.named or file.named
                )
            if group and file.path not in {f.path for f in (group.src, group.tgt, group.ids) if f}:
                plan.passed_over[path][file.source.name] = "it is in another language"
            plan.tasks[path].append(tasks[main.path])
    return plan


def _remote_task(name: str) -> Task:
    if name.startswith(PARACRAWL):
        return Task(name, name, "ParaCrawl", partial(paracrawl.read_paracrawl, name), True)
    corpus = opus.OpusCorpus.parse(name)
    return Task(name, OPUS + corpus.name, corpus.name, partial(opus.read_opus, corpus), True)


def _unrelated(file: File, files: dict[PurePosixPath, File]) -> str | None:
    if file.named:
        return None
    if any(map(is_hidden, (*file.folders, file.path.name))):
        return "it is hidden or temporary"
    if file.fault:
        return file.fault.cause
    if _NOTES.match(file.path.name) and file.ending not in _READABLE.keys() - {".txt"}:
        return "it is a note about the data"
    if file.ending == ".mo" and file.path.with_suffix(".po") in files:
        return "its .po file is read instead"
    return None


def _is_plain(file: File) -> bool:
    return file.ending == ".txt" or file.ending not in _READABLE


def _groups(
    files: list[File], paths: Sequence[Path], src: str, tgt: str | None, encoding: str | None
) -> dict[PurePosixPath, Aligned]:
    """The set of aligned files that each file is in. A named file's partners need not be named."""
    plain = list(filter(_is_plain, files))
    named = [file for file in plain if file.named]
    if named:
        folders = {path.parent: path for path in paths if path.is_file()}
        known = {file.path for file in plain}
        beside = [file for path in folders.values() for file in neighbours(path, encoding)]
        plain += [file for file in beside if _is_plain(file) and file.path not in known]
    groups = {file.path: group for group in find_aligned(plain, src, tgt) for file in group.members}

    # Two files that are named together are a pair whatever their stems: source.en, reference.de.
    single = [file for file in named if file.path not in groups or not groups[file.path].tgt]
    languages = {stated_language(file) or "": file for file in single}
    if tgt and len(single) == 2:
        ours, theirs = best_match(src, languages), best_match(tgt, languages)
        if ours and theirs and ours != theirs and languages[ours].path in groups:
            pair = replace(groups[languages[ours].path], tgt=languages[theirs])
            groups |= {file.path: pair for file in single}
    return groups


def _reader(
    file: File, group: Aligned | None, src: str, tgt: str | None
) -> Callable[[Request], Iterator[Pair]]:
    """How to read a file, or an error that says why it cannot be read."""
    if group and (group.tgt or (group.ids and not tgt)):
        translation, ids = (other.source if other else None for other in (group.tgt, group.ids))
        return partial(read_aligned, group.src.source, translation, ids)
    language = stated_language(file) if _is_plain(file) else None
    if group and not tgt and (language or len(group.members) > 1):
        return partial(read_monolingual, group.src.source)
    if language or (group and len(group.members) > 1):
        lacking = tgt if group or (language and best_match(src, [language])) else src
        found = ", ".join(group.languages if group else [language or ""]) or "none"
        cause = f"no file in '{lacking}' goes with it (languages found: {found})"
        remedy = f"Name aligned files NAME.{src} and NAME.{tgt}." if tgt else "Check the language."
        raise InputError(cause, remedy, file=file.source.name)
    if file.ending not in _READABLE:
        known = [ending for ending, format in FORMATS.items() if format.reader or format.dialect]
        endings = f"Readable: {', '.join(known)}, .zip, and aligned files such as NAME.{src}."
        remedy = CONVERSIONS.get(file.ending, endings)
        cause = "its ending names no known format"
        raise InputError(
            "a document holds no pairs" if file.ending in FORMATS else cause,
            remedy,
            file=file.source.name,
        )
    return partial(_READABLE[file.ending].read, file.source)


def _label(file: File, group: Aligned | None, scattered: bool, languages: list[str]) -> str:
    """The first sub-folder that is more than a language, else the file's stem."""
    wanted = set(map(language_of, languages))
    for folder in file.folders[: -1 if file.ending == ".xml" else None]:  # Android's values/
        if not _OF_A_LANGUAGE.fullmatch(folder) and language_of(folder) not in wanted - {None}:
            return folder
    stem = group.stem if group else file.path.stem
    if not stem or (scattered and stem.lower() in _PARTS):  # law/train.en, medical/train.en
        return file.path.parent.name
    return stem
