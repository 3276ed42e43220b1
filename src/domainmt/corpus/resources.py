"""Which resource files belong together: `en.json` and `de.json`, `values/` and `values-de/`."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from pathlib import PurePath, PurePosixPath

from domainmt.corpus.pairing import Aligned, is_resource
from domainmt.corpus.walking import File
from domainmt.errors import InputError
from domainmt.formats.base import Request
from domainmt.formats.endings import FORMATS
from domainmt.formats.resources.families import families_of
from domainmt.formats.resources.files import Resource
from domainmt.formats.resources.places import review_path, stated_languages
from domainmt.formats.resources.reading import Side, read_both, read_pair
from domainmt.text.pair import Pair


def find_families(files: Iterable[File], src: str, tgt: str | None) -> list[Aligned]:
    by_path: dict[PurePath, File] = {
        file.path: file
        for file in files
        if is_resource(file) and FORMATS[file.ending].kind == "resource"
    }

    def read(path: PurePath) -> Resource:
        return Resource.read(by_path[path].source, path)

    groups = []
    for family in families_of(by_path, src):
        members = tuple(by_path[path] for path in family.members.values())
        chosen = {}
        # The base file goes first to a language that has no other.
        for language in sorted(filter(None, (src, tgt)), key=lambda it: bool(family.named(it))):
            if path := family.serving(language, read):
                chosen[language] = by_path[path]
                family.members = {k: other for k, other in family.members.items() if other != path}
        if src in chosen:
            languages = tuple(tag for file in members for tag in stated_languages(file.path)[:1])
            stem = PurePath(family.place.before + family.place.after).name.partition(".")[0]
            groups.append(
                Aligned(stem, chosen[src], chosen.get(tgt or ""), None, members, languages)
            )
    return groups


def resource_reader(
    file: File, group: Aligned | None, files: Mapping[PurePosixPath, File], tgt: str | None
) -> Callable[[Request], Iterator[Pair]]:
    def side(file: File) -> Side:
        review = files.get(review_path(file.path))
        return Side(file.source, file.path, review.source if review else None)

    if FORMATS[file.ending].kind == "bilingual":
        return partial(read_both, side(file))
    if group and (group.tgt or not tgt):
        return partial(read_pair, side(group.src), side(group.tgt) if group.tgt else None)
    if file.named and not (tgt or stated_languages(file.path)):
        return partial(read_pair, side(file), None)
    if file.named:
        Resource.read(file.source, file.path).check()
    remedy = "Name each after its language, as in en.json and de.json, or values/ and values-de/."
    raise InputError(
        "it is not one of a pair of resource files in these languages",
        remedy,
        file=file.source.name,
    )
