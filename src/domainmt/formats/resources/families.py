"""Which resource files are the same file in other languages, and which serves each language."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import PurePath

from domainmt.errors import InputError
from domainmt.formats.resources.files import Resource
from domainmt.formats.resources.places import Place, places_of
from domainmt.text.languages import best_match, language_of

_MARGIN = 3.0  # of log-likelihood, over the root of the bytes, as for swapped languages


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
                texts = read(base).check().texts
                if _is_foreign(texts, language) or (named and len(read(named).texts) >= len(texts)):
                    return named
                return base
        return named or base


def families_of(paths: Iterable[PurePath], src: str) -> list[Family]:
    """Each file goes by the nearest reading of its path that has a file in `src`, or a base."""
    places = {path: places_of(path) for path in paths}
    rooted = {
        (place.before, place.after)
        for own in places.values()
        for place in own
        if place.language is None or best_match(src, [place.language])
    }
    groups: dict[tuple[str, str], dict[PurePath, Place]] = defaultdict(dict)
    for path, own in places.items():
        if place := next((each for each in own if (each.before, each.after) in rooted), None):
            groups[place.before, place.after][path] = place
    return [
        Family(next(iter(group.values())), {place.language: path for path, place in group.items()})
        for group in groups.values()
    ]


def _is_foreign(texts: list[str], language: str) -> bool:
    """Whether they are clearly in another language, or as likely in English, as most are."""
    import py3langid

    sample = "\n".join(text[:200] for text in texts[:200]).encode()
    scores = dict(py3langid.rank(sample))
    best = max(scores.values())
    own = scores.get(language_of(language), best)
    return own < scores["en"] or best - own > _MARGIN * math.sqrt(len(sample))
