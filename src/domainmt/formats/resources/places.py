"""Where a path names its language, and so where the same file lies in another."""

import glob
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path, PurePath
from typing import TypeVar

from domainmt.formats.archives import compression_of
from domainmt.formats.endings import ending_of
from domainmt.text.languages import language_of, language_tag

AnyPath = TypeVar("AnyPath", bound=PurePath)

_VALUES = re.compile(
    r"(values(?:-mcc\d+(?:-mnc\d+)?)?)(?:-b\+([\w+]+)|-([a-z]{2,3})(?:-r([A-Z]{2}))?(?!\w))?(-.+)?"
)
_ANDROID_CODES = {"he": "iw", "id": "in", "yi": "ji"}  # it never followed their change
_BASE_JOINERS = {".properties": "_", ".ts": "_", ".resx": ".", ".json": ".", ".arb": "_"}
_JAVA_ROOT = re.compile(r"(?:^|/)(?:resources|java|src|classes)/\Z")
_UNDERSCORED = (".properties", ".ts", ".arb")


@dataclass(frozen=True)
class Place:
    """A path, cut around its language. Files with the same `before` and `after` are a family."""

    before: str
    after: str
    language: str | None  # None in a base file, which programs fall back on
    spell: Callable[[str], str] = field(compare=False)
    needs_kin: bool = False  # it is a base file only if others are named after it

    def path_for(self, language: str) -> Path:
        return Path(self.before + self.spell(language_tag(language)) + self.after)

    def on_disk(self) -> dict[Path, str | None]:
        """The family's files, with their languages."""
        found = sorted(glob.glob(f"{glob.escape(self.before)}*{glob.escape(self.after)}"))  # noqa: PTH207
        return {
            path: place.language
            for path in map(Path, found)
            for place in places_of(path)
            if (place.before, place.after) == (self.before, self.after) and path.is_file()
        }


def places_of(path: PurePath) -> list[Place]:
    """Each reading, the nearest to the file first. `hr/` may be Croatian, or human resources."""
    ending, folder = ending_of(path), path.parent.name
    above, rest = path.as_posix().removesuffix(f"{folder}/{path.name}"), f"/{path.name}"
    if ending == ".xml" and (values := _VALUES.fullmatch(folder)):
        tag = "-".join(filter(None, values.group(2, 3, 4))).replace("+", "-")
        if language_of(tag):
            return [Place(above + values[1], (values[5] or "") + rest, tag, _for_android)]
        return [Place(above + values[1], folder.removeprefix(values[1]) + rest, None, _for_android)]
    if folder.endswith(".lproj"):
        tag = folder.removesuffix(".lproj")
        return [Place(above, f".lproj{rest}", None if tag == "Base" else tag, str)]

    stem = (PurePath(path.stem) if compression_of(path) else path).stem
    above, rest = path.as_posix().removesuffix(path.name), path.name.removeprefix(stem)
    named = list(_in_name(stem, above, rest, ending))[:1]
    folders = list(_in_folders(path, ending))
    if ending == ".properties":  # the names of Java packages often begin with a country
        folders = [place for place in folders if not _JAVA_ROOT.search(place.before)]
    if named or ending not in _BASE_JOINERS or (ending == ".ts" and language_of(folder)):
        return named + folders
    spell = partial(_spelled, _BASE_JOINERS[ending], "", ending)
    return [*folders, Place(above + stem, rest, None, spell, needs_kin=ending in (".json", ".arb"))]


def review_path(resource: AnyPath) -> AnyPath:
    """Hidden, since build tools stop at a visible file that they do not know."""
    name = resource.stem if compression_of(resource) else resource.name
    return resource.with_name(f".{name}.review.csv")


def relatives(path: Path) -> list[Path]:
    """A resource file in each language that it has, and their review files."""
    found = {path, *(other for place in places_of(path.absolute()) for other in place.on_disk())}
    return sorted({*found, *filter(Path.is_file, map(review_path, found))})


def stated_languages(path: PurePath) -> list[str]:
    """Those in the file's name and its folder's."""
    near = PurePath(path.parent.name, path.name)
    return [place.language for place in places_of(near) if place.language]


def is_same_locale(first: str, second: str) -> bool:
    """As de and de-DE are, and de and de-AT are not."""
    from langcodes import Language  # absent from bare GPU hosts

    if not (language_of(first) and language_of(second)):
        return first == second
    return len({Language.get(language_tag(tag)).maximize() for tag in (first, second)}) == 1


def _in_name(stem: str, above: str, rest: str, ending: str) -> Iterator[Place]:
    for gap in re.finditer(r"^|[._-]", stem):
        if language_of(tag := stem[gap.end() :]) and "." not in tag:
            spell = partial(_spelled, gap[0], tag, ending)
            yield Place(above + stem[: gap.start()], rest, tag, spell)
    tag = stem.partition(".")[0]
    if language_of(tag):  # en.default.json
        yield Place(above, stem.removeprefix(tag) + rest, tag, partial(_spelled, "", tag, ending))


def _in_folders(path: PurePath, ending: str) -> Iterator[Place]:
    for folder in path.parents:
        if language_of(folder.name):
            model = folder.name + folder.parent.name[:1]  # Chrome's _locales/ has pt_BR
            before = folder.as_posix().removesuffix(folder.name)
            after = path.as_posix().removeprefix(folder.as_posix())
            yield Place(before, after, folder.name, partial(_spelled, "", model, ending))


def _spelled(joiner: str, model: str, ending: str, tag: str) -> str:
    return joiner + (tag.replace("-", "_") if "_" in model or ending in _UNDERSCORED else tag)


def _for_android(tag: str) -> str:
    language, *rest = tag.split("-")
    language = _ANDROID_CODES.get(language, language)
    if len(language) == 2 and [*map(len, rest)] in ([], [2]):
        return "-" + "-r".join([language, *rest])
    return "-" + "+".join(["b", language, *rest])
