"""Finding the pairs that would mislead: in another language, misaligned, or one of too many."""

import logging
import math
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice, pairwise
from pathlib import Path

import numpy as np

from domainmt.corpus.fates import FATES
from domainmt.corpus.hashing import draw, hash_column, hash_pairs
from domainmt.corpus.table import count_rows, read_table
from domainmt.memory.index import words_of
from domainmt.memory.lexical import Cooccurrences
from domainmt.text.languages import language_of
from domainmt.text.pair import Pair, exact_key

log = logging.getLogger(__name__)

# For each batch, (pairs, 2): the mean log-probability of a pair's target tokens, and how much of
# that they owe to the source. Both are NaN where the model cannot say.
Scorer = Callable[[Iterable[Sequence[Pair]]], Iterator[np.ndarray]]

_BATCH = 500
_MOST_TRANSLATIONS, _LIKELY = 5, -2.5
_LEAST_WORDS, _MARGIN = 5, 3.0  # for a language: log-likelihood, over the root of the text's bytes
_MOST_FOREIGN = 0.2  # of the pairs. More in one language may be a dialect, or another script.
_AGREED = 0.2  # a pair whose words agree so well is spared the model
_AGREEMENT_WEIGHT = 3.0
_PLANTED = 400  # misalignments that set the threshold. A smaller corpus is not searched for any.
_MOST_CAUGHT, _MOST_LOST = 0.99, 0.015


def audit(table: Path, src: str, tgt: str, score: Scorer | None) -> np.ndarray:
    """Each row's fate: `train`, or the rule that keeps it out of training and memory."""
    fates = np.full(count_rows(table), FATES.index("train"), np.uint8)
    fates[_conflicting(table, score)] = FATES.index("conflicting")
    fates[_in_other_languages(table, src, tgt)] = FATES.index("wrong_language")
    if (sound := fates == FATES.index("train")).sum() >= _PLANTED:
        fates[_misaligned(table, sound, score)] = FATES.index("misaligned")
    return fates


def _conflicting(table: Path, score: Scorer | None) -> list[int]:
    """Of a source's many translations, only the commonest few stay, if they are likely.

    Catalogs have such sources where the text is only the end of a longer one: `Home` may have 200
    translations like `Kontakt mit Skorpionen: Zu Hause`, and one that is right.
    """
    hashes = hash_column(table, "src")
    _, places, counts = np.unique(hashes, return_inverse=True, return_counts=True)
    frequent = counts[places] > _MOST_TRANSLATIONS
    pairs = [Pair(exact_key(p.src), exact_key(p.tgt)) for p in _where(table, frequent)]
    crowded = ambiguous_sources(pairs)
    common = dict(item for own in crowded.values() for item in own.most_common(_MOST_TRANSLATIONS))
    likely = _scored(common, score)[:, 0] > _LIKELY
    shares = (count / crowded[pair.src].total() for pair, count in common.items())
    kept = {p for p, fits, share in zip(common, likely, shares, strict=True) if fits or share > 0.2}
    rows = zip(np.flatnonzero(frequent).tolist(), pairs, strict=True)
    return [row for row, pair in rows if pair.src in crowded and pair not in kept]


def ambiguous_sources(pairs: Iterable[Pair]) -> dict[str, Counter[Pair]]:
    """By their exact keys, those that have too many translations. The shorter ones come first."""
    translations: dict[str, Counter[Pair]] = {}
    for pair in sorted(pairs, key=lambda pair: len(pair.tgt)):
        key = exact_key(pair.src)
        translations.setdefault(key, Counter())[Pair(key, exact_key(pair.tgt))] += 1
    return {key: own for key, own in translations.items() if len(own) > _MOST_TRANSLATIONS}


def _in_other_languages(table: Path, src: str, tgt: str) -> list[int]:
    import py3langid

    def other_language(words: list[str], language: str) -> str | None:
        if len(words) < _LEAST_WORDS:
            return None
        prose = " ".join(words).encode()
        found, best = py3langid.classify(prose)
        own = best if found == language else dict(py3langid.rank(prose)).get(language, best)
        return str(found) if best - own > _MARGIN * math.sqrt(len(prose)) else None

    languages = language_of(src) or src, language_of(tgt) or tgt
    rows: dict[str, list[int]] = {}
    for row, pair in enumerate(read_table(table)):
        sides = [list(filter(str.isalpha, words_of(text[:500]))) for text in pair[:2]]
        # Names and Latin terms stand on both sides, and say nothing unless the whole is a copy.
        shared = set(sides[0]).intersection(sides[1]) if sides[0] != sides[1] else ()
        own = ([word for word in side if word not in shared] for side in sides)
        if found := next(filter(None, map(other_language, own, languages)), None):
            rows.setdefault(found, []).append(row)
    for found in sorted(rows.keys() - languages):
        if len(rows[found]) > _MOST_FOREIGN * count_rows(table):
            count = f"{len(rows.pop(found)):,}"
            log.warning(
                "warning: %s pairs look like '%s'. They are kept: check them.", count, found
            )
    return [row for each in rows.values() for row in each]


def _misaligned(table: Path, sound: np.ndarray, score: Scorer | None) -> np.ndarray:
    words = Cooccurrences()
    for batch in _batches(_where(table, sound)):
        words.count(batch)
    agreement = np.ones(len(sound))
    batches = _batches(_where(table, sound))
    agreement[sound] = np.concatenate([words.agreement(batch, counted=True) for batch in batches])
    merits = _merits(agreement, _where(table, agreement < _AGREED), score)

    # By hash, so that new pairs change little of the sample.
    lots = draw(hash_pairs(table), "planted")
    drawn = np.zeros(len(sound), bool)
    drawn[np.argsort(np.where(sound, lots, 1), kind="stable")[:_PLANTED]] = True
    real = list(_where(table, drawn))
    # The next in the sample is mostly of the same file, as a real misalignment would be.
    planted = [Pair(pair.src, other.tgt) for pair, other in pairwise([*real, real[0]])]
    agreement = words.agreement(planted, counted=False)
    suspects = (pair for pair, own in zip(planted, agreement, strict=True) if own < _AGREED)
    return merits < threshold(merits[sound], _merits(agreement, suspects, score))


def _merits(agreement: np.ndarray, suspects: Iterable[Pair], score: Scorer | None) -> np.ndarray:
    merits, suspect = np.full(len(agreement), np.inf), agreement < _AGREED
    owed = _scored(suspects, score)[:, 1] if score else 0
    merits[suspect] = _AGREEMENT_WEIGHT * np.sqrt(agreement[suspect]) + owed
    return np.where(np.isnan(merits), np.inf, merits)


def threshold(real: np.ndarray, planted: np.ndarray) -> float:
    """The merit under which a pair goes. It suits any model, language and size of corpus.

    The real pairs are a mixture of sound ones and of ones that score like the planted. Those among
    the planted's worst quarter are nearly all such, which tells how many there are.
    """
    real, planted = np.sort(real), np.sort(planted)
    limits = planted[: round(_MOST_CAUGHT * len(planted))]
    below, caught = (each.searchsorted(limits) / len(each) for each in (real, planted))
    low = len(planted) // 4
    if not caught[low] or below[-1] > 0.5:
        log.warning("warning: the audit cannot tell this corpus from a shuffled one, and keeps it.")
        return -np.inf
    share = min(below[low] / caught[low], 1)
    bad = share * caught
    # A clean corpus has little to gain, so no more sound pairs may go than bad ones.
    fair = below - bad <= np.minimum(bad, _MOST_LOST * (1 - share))
    return float(limits[fair & (limits < np.inf)].max(initial=-np.inf))


def _scored(pairs: Iterable[Pair], score: Scorer | None) -> np.ndarray:
    batches = _batches(pairs)
    found = score(batches) if score else (np.full((len(each), 2), np.nan) for each in batches)
    return np.concatenate([np.empty((0, 2)), *found])


def _where(table: Path, wanted: np.ndarray) -> Iterator[Pair]:
    return (pair for pair, is_wanted in zip(read_table(table), wanted, strict=True) if is_wanted)


def _batches(pairs: Iterable[Pair]) -> Iterator[list[Pair]]:
    stream = iter(pairs)
    return iter(lambda: list(islice(stream, _BATCH)), [])
