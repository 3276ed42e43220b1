"""Sources whose stored translations cannot be trusted, because there are too many of them.

Catalogs hold such pairs where a source is only the end of a longer text: `Home` has 210
translations like `Kontakt mit Skorpionen: Zu Hause`. A model that was trained on them finds them
likely, so its scores do not tell them from the right one.
"""

from collections.abc import Callable, Iterable

import numpy as np

from domainmt.memory.store import exact_term
from domainmt.text.pair import Pair, exact_key

_MOST_TRANSLATIONS = 5


def ambiguous_sources(pairs: Callable[[], Iterable[Pair]]) -> set[str]:
    """Their exact keys. The pairs are read twice, so that only frequent sources are held."""
    hashes = np.fromiter((exact_term(pair.src) for pair in pairs()), np.uint32)
    values, counts = np.unique(hashes, return_counts=True)
    frequent = np.isin(hashes, values[counts > _MOST_TRANSLATIONS])
    translations: dict[str, set[str]] = {}
    for pair, wanted in zip(pairs(), frequent, strict=True):
        if wanted:
            translations.setdefault(exact_key(pair.src), set()).add(exact_key(pair.tgt))
    return {source for source, own in translations.items() if len(own) > _MOST_TRANSLATIONS}
