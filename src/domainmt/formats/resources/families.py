"""Which resource files are the same file in other languages, and which serves each language."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from operator import attrgetter
from pathlib import PurePath

from domainmt.errors import InputError
from domainmt.formats.resources.files import Resource
from domainmt.formats.resources.places import Place, places_of
from domainmt.text.languages import best_match, language_of

_FEW = 200  # characters, too few to doubt that a base file is in English
_MARGIN = 3.0  # as for swapped languages


@dataclass
class Family:
    place: Place
    members: dict[str | None, PurePath] = field(default_factory=dict)  # None for the base file

    def named(self, language: str) -> PurePath | None:
        match = best_match(language, filter(None, self.members))
        return self.members[match] if match else None

    def serving(self, language: str, read: Callable[[PurePath], Resource]) -> PurePath | None:
        """The file named for it, or the base file. Beside that, an English one holds exceptions."""
        named, base = self.named(language), self.members.get(None)
        if base and not (named and language_of(language) != "en"):
            with suppress(InputError):
                file = read(base).check()
                if language_of(language) == "en" and not named and len("".join(file.texts)) < _FEW:
                    return base
                if _is_foreign(file, language) or (
                    named and len(read(named).texts) >= len(file.texts)
                ):
                    return named
                return base
        return named or base


def families_of(paths: Iterable[PurePath], src: str) -> list[Family]:
    """Each file goes by the nearest reading of its path that has a file in `src`, or a base."""
    places = {path: places_of(path) for path in paths}
    kin = {
        (place.before, place.after) for own in places.values() for place in own if place.language
    }
    rooted = {
        (place.before, place.after)
        for own in places.values()
        for place in own
        if (
            best_match(src, [place.language])
            if place.language
            else not place.needs_kin or (place.before, place.after) in kin
        )
    }
    groups: dict[tuple[str, str], dict[PurePath, Place]] = defaultdict(dict)
    for path, own in places.items():
        if place := next((each for each in own if (each.before, each.after) in rooted), None):
            groups[place.before, place.after][path] = place
    return [
        Family(
            min(group.values(), key=attrgetter("needs_kin")),
            {place.language: path for path, place in group.items()},
        )
        for group in groups.values()
    ]


def _is_foreign(base: Resource, language: str) -> bool:
    """Whether it is clearly in another language, or more likely in English, as most are."""
    scores = base.likelihoods
    own = scores.get(language_of(language))
    return own is not None and (own < scores["en"] or max(scores.values()) - own > _MARGIN)
