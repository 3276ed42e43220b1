"""The resource files of a folder that are to be translated, and where each translation goes."""

import re
from collections.abc import Iterable
from functools import partial
from pathlib import Path, PurePath

from domainmt.errors import InputError
from domainmt.formats.base import Unsuited
from domainmt.formats.endings import FORMATS, ending_of
from domainmt.formats.resources.families import families_of
from domainmt.formats.resources.files import Resource
from domainmt.formats.resources.places import is_same_locale, places_of

_TEXTS = re.compile(r"(?i)(?<![a-z])(?:i18n|l10n|lang|locale|message|string|translation|label)s?\b")


def resource_outputs(
    files: Iterable[Path], root: Path, output: Path, src: str, tgt: str, encoding: str | None
) -> dict[Path, tuple[Path, Path | None]]:
    """For each, its output, and the input folder's own translation if that is another file."""
    # The folder's own name may be the language, as in `-i locales/en -o locales/de`.
    top = root.resolve().name or "_"
    paths = {PurePath(top, file.relative_to(root)): file for file in files}
    read = partial(_read, paths, encoding)
    outputs: dict[Path, tuple[Path, Path | None]] = {}

    def under(folder: Path, path: PurePath) -> Path:
        return folder.joinpath(*path.parts[1:])

    families = families_of(paths, src)
    for family in families:
        place = family.place
        named = [path for tag, path in family.members.items() if tag and is_same_locale(tag, tgt)]
        target = named[0] if named else place.path_for(tgt)
        if FORMATS[ending_of(target)].kind == "bilingual" and named:
            source: PurePath | None = named[0]  # lupdate has given it its gaps
        else:
            source = family.serving(src, read)
        if source and _may_be_resource(paths[source], family.members.get(None) != source, encoding):
            goal = _spelled_as_there(under(output, target), output, tgt)
            is_other = named and named[0] != source and paths[named[0]].resolve() != goal.resolve()
            outputs[paths[source]] = goal, paths[named[0]] if is_other else None
    placed = {path for family in families for path in family.members.values()}
    in_place = root.resolve() == output.resolve()
    for path, file in paths.items():
        if path not in placed and _keeps_name(file, path, tgt, in_place, encoding):
            outputs[file] = under(output, path), None
    return outputs


def _keeps_name(file: Path, path: PurePath, tgt: str, in_place: bool, encoding: str | None) -> bool:
    """Whether a file of no family is translated: a bilingual one, or one that names no language."""
    stated = [place.language for place in places_of(path) if place.language]
    is_hinted = bool(_TEXTS.search(str(path)))
    if FORMATS[ending_of(path)].kind == "bilingual":
        is_ours = ending_of(path) == ".xcstrings" or any(is_same_locale(tag, tgt) for tag in stated)
        return is_ours and _may_be_resource(file, True, encoding)
    if in_place or stated:
        return False
    try:
        return Resource.at(file, encoding).check().tree.is_evident or is_hinted
    except InputError as error:
        return not isinstance(error, Unsuited) and (is_hinted or len(path.parts) == 2)


def _read(paths: dict[PurePath, Path], encoding: str | None, path: PurePath) -> Resource:
    return Resource.at(paths[path], encoding)


def _may_be_resource(file: Path, is_named: bool, encoding: str | None) -> bool:
    """A damaged one fails in its turn, if its path or its ending shows what it is meant to be."""
    try:
        Resource.at(file, encoding).check()
    except InputError as error:
        return not isinstance(error, Unsuited) and (
            is_named or ending_of(file) not in (".properties", ".json")
        )
    return True


def _spelled_as_there(goal: Path, output: Path, tgt: str) -> Path:
    """The output folder may have de-DE.json already."""
    places = [p for p in places_of(goal) if is_same_locale(p.language or "", tgt)]
    found = places[0].on_disk() if places and not goal.exists() else {}
    same = (path for path, tag in found.items() if tag and is_same_locale(tag, tgt))
    return next((path for path in same if path.is_relative_to(output)), goal)
