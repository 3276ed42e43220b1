"""Which files of a folder are to be translated, and where each translation goes."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from domainmt.formats.endings import FORMATS, ending_of
from domainmt.formats.po.header import locale_of
from domainmt.formats.resources.folders import resource_outputs
from domainmt.formats.resources.places import Place, is_same_locale, places_of
from domainmt.text.languages import best_match, language_of, language_tag

OTHER_LANGUAGE, NO_TEXT = "for another language", "no text to translate"

_NO_PROSE = re.compile(
    r"(?i)(?:.*requirements.*|constraints|cmakelists|robots|runtime)\.txt"
    r"|(?:.*\.)?(?:licen[cs]e|copying|third.?party.?notices)\b.*|(?-i:NOTICE)\b.*"
)
_CODE = re.compile(rb"\s*(?:#|//|--?[a-z])|.*(?:\w==?\S|[{}]\s*$|\);\s*$)")
_PAIR = re.compile(r"[a-z]{2}[-_][a-z]{2}")  # en-de.tmx is not in the English of Germany
_RARELY_LANGUAGES = ("io", "os", "sh", "ts")


@dataclass(frozen=True)
class Task:
    source: Path
    target: Path
    earlier: Path | None = None  # the input folder's own translation, if the output lies apart


def tasks_in(
    files: list[Path], root: Path, output: Path, src: str, tgt: str, encoding: str | None
) -> tuple[list[Task], dict[Path, str]]:
    """What is to be done, and why each other file is passed over."""
    in_place = root.resolve() == output.resolve()
    resources = [file for file in files if _kind(file, src) == "resource"]
    found = resource_outputs(resources, root, output, src, tgt, encoding)
    tasks = [Task(file, *paths) for file, paths in found.items()]
    reasons = dict.fromkeys(files, "not a kind to translate")
    reasons |= dict.fromkeys(resources, f"not messages in '{src}'")

    others = (file for file in files if _kind(file, src) in ("bilingual", "document"))
    names = [file.relative_to(root) for file in others if not _is_settings(file)]
    layout = _Layout(names, src, tgt, in_place)
    for name in sorted(names, key=layout.rank):
        if (target := layout.target_of(name)) is None:
            reasons[root / name] = OTHER_LANGUAGE
            continue
        own = layout.translation_of(name) or target
        earlier = root / own if own != name and own in layout.places and not in_place else None
        tasks.append(Task(root / name, output / target, earlier))

    taken: dict[Path, Task] = {}
    for task in tasks:
        if taken.setdefault(task.target, task) is not task:
            reasons[task.source] = "another file has its output"
    for task in taken.values():
        # The translations that it goes on from are not passed over either.
        for file in (task.source, task.earlier or root / task.target.relative_to(output)):
            reasons.pop(file, None)
    return sorted(taken.values(), key=lambda task: task.source), reasons


def _kind(file: Path, src: str) -> str | None:
    """Unlike a file that the user names, one with no ending is not taken for prose."""
    if format := FORMATS.get(ending := ending_of(file)):
        if format.dialect:
            return "resource"
        is_prose = format.kind != "document" or not _NO_PROSE.fullmatch(file.name)
        return format.kind if format.filler and is_prose else None
    return "document" if ending == ".text" or best_match(src, [ending[1:]]) else None


def _is_settings(file: Path) -> bool:
    """Tools keep their rules in .txt files too, as ProGuard does."""
    if file.suffix.lower() != ".txt":
        return False
    try:
        with file.open("rb") as stream:
            lines = list(filter(bytes.strip, stream.read(4096).splitlines()))
    except OSError:  # it fails in its turn
        return False
    return sum(bool(_CODE.match(line)) for line in lines) * 2 > len(lines)


class _Layout:
    """The languages that the paths of documents and bilingual files name, below their folder."""

    def __init__(self, names: list[Path], src: str, tgt: str, in_place: bool) -> None:
        self.src, self.tgt, self.in_place = src, tgt, in_place
        self.templates = [name for name in names if ending_of(name) == ".pot"]
        bases = {name.as_posix() for name in names}
        readings = {name: [*places_of(name), *_in_suffixes(name)] for name in names}
        bases |= {_base(it) for found in readings.values() for it in found if self._is_source(it)}
        self.places = {
            name: next((it for it in found if self._is_meant(it, name, bases)), None)
            for name, found in readings.items()
        }
        # The files that differ only in their language, by the path that they have without it.
        self.families: dict[str, dict[Path, Place]] = defaultdict(dict)
        for name, place in self.places.items():
            if place:
                self.families[_base(place)][name] = place

    def rank(self, name: Path) -> tuple[bool, bool]:
        """Of inputs with one output, a template wins, and then the nearest variant of `src`."""
        place, family = self.places[name], self._family(name).values()
        nearest = best_match(self.src, [it.language or "" for it in family])
        return name not in self.templates, bool(place and place.language != nearest)

    def target_of(self, name: Path) -> Path | None:
        """None for a file in another language."""
        place, own = self.places[name], self.translation_of(name)
        is_document = _kind(name, self.src) == "document"
        if place and not self._is_source(place):
            return name if name == own and not is_document else None
        if name in self.templates:
            return own or self._new_catalog(name)
        if place:  # a catalog in the source language is no template for one that exists
            return (own or place.path_for(self.tgt)) if is_document or not own else None
        if is_document and language_of(name.suffix[1:]) and name.suffix.lower() not in FORMATS:
            return name.with_suffix(f".{language_tag(self.tgt)}")
        if is_document and not self.in_place:
            return name
        for other in self._family(name).values():
            return own or other.path_for(self.tgt)
        return name.with_suffix(f".{language_tag(self.tgt)}{name.suffix}") if is_document else name

    def translation_of(self, name: Path) -> Path | None:
        """The file of its family in the target language. One for another region will not do."""
        family = {it.language or "": file for file, it in self._family(name).items()}
        own = best_match(self.tgt, [tag for tag in family if is_same_locale(tag, self.tgt)])
        return family[own] if own else None

    def _new_catalog(self, template: Path) -> Path:
        plain = template.with_name(template.name.rpartition(".")[0] + ".po")
        for place in filter(None, [*self._family(template).values(), self.places[template]]):
            return place.path_for(self.tgt).with_suffix(".po")
        if not self.in_place or plain in self.places:
            return plain
        stem = "" if self._is_alone(template) else f"{template.stem}."
        return template.with_name(f"{stem}{locale_of(self.tgt)}.po")

    def _family(self, name: Path) -> dict[Path, Place]:
        place = self.places[name]
        base = _base(place) if place else name.as_posix()
        if name not in self.templates:
            return self.families.get(base, {})
        # Its catalogs are de.po or app.de.po beside it, or de/LC_MESSAGES/app.po nearby.
        catalog = Path(base).with_name(f"{Path(base).name.rpartition('.')[0]}.po")
        folders = [catalog.parent, *list(catalog.parents)[1:3]]
        near = [it / inner / catalog.name for it in folders for inner in ("", "LC_MESSAGES")]
        near += [catalog.with_name(".po")] if self._is_alone(name) else []
        return next(filter(None, (self.families.get(it.as_posix()) for it in near)), {})

    def _is_alone(self, template: Path) -> bool:
        return sum(other.parent == template.parent for other in self.templates) == 1

    def _is_source(self, place: Place) -> bool:
        return bool(best_match(self.src, [place.language or ""]))

    def _is_meant(self, place: Place, name: Path, bases: set[str]) -> bool:
        """`how-to.md` is not Tongan, nor `cat.md` Catalan, unless there is what they translate."""
        tag = place.language or ""
        if (
            _PAIR.fullmatch(tag)
            and ".po" not in name.suffix
            and _kind(name, self.src) == "bilingual"
        ):
            return False
        is_set_apart = f"/{name.as_posix()}"[: -len(tag + place.after)].endswith(("/", "."))
        is_usual = re.match(r"[a-z]{2}(?![a-z])", tag) and tag not in _RARELY_LANGUAGES
        is_catalog = ending_of(name) == ".po"
        return bool(is_set_apart and (is_usual or is_catalog)) or _base(place) in bases


def _in_suffixes(name: Path) -> Iterator[Place]:
    """Help pages lie in folders such as html-en, docs_fr and help-zh-rCN."""
    for folder in name.parents:
        if match := re.fullmatch(r"(.+?)([-_])([a-z]{2}(?:[-_]r?[A-Z]{2})?)", folder.as_posix()):
            before, joiner, tag = match.groups()
            if language_of(tag := tag.replace("-r", "-")):
                yield Place(before, name.as_posix()[match.end() :], tag, joiner.__add__)


def _base(place: Place) -> str:
    return posixpath.normpath(f"./{place.before}{place.after}")
