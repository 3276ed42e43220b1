"""Finding the stored translation of a text, or the pairs that together cover its words."""

from collections.abc import Iterator, Sequence, Set
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from domainmt.memory.index import terms_of, words_of
from domainmt.text.pair import Pair, exact_key
from domainmt.text.segment import Match, Translation

if TYPE_CHECKING:
    from domainmt.memory.store import Store

_CANDIDATES = 32  # from each store
_MOST = 4  # pairs for a sentence. Each costs the model about a third as much as translating it.
_LEAST_USE = 0.15  # of a pair that is worth that cost
_COVERED = 0.3  # what a term is still worth once a pair has it
_LIKENESS = 0.15  # how far likeness as a whole counts beside the share that a pair covers


@dataclass(frozen=True)
class _Candidate:
    match: Match
    terms: set[int]
    likeness: float


@dataclass(frozen=True, eq=False)
class Corrections:
    """What reviewers have added to a memory, and taken out of it."""

    learned: Sequence["Store"] = ()  # the oldest first
    forgotten: Set[tuple[str, str]] = frozenset()  # the `exact_key` of a source and its translation


@dataclass(frozen=True, eq=False)
class Memory:
    """Of two translations of one text, that of the later store wins, and within one the later."""

    given: Sequence["Store"]
    corrections: Corrections = Corrections()

    @property
    def stores(self) -> list["Store"]:
        return [*self.given, *self.corrections.learned]

    def __len__(self) -> int:
        return sum(map(len, self.stores))

    def exact(self, text: str) -> Translation | None:
        """The stored translation, inside the text's own leading and trailing space."""
        core = text.strip()
        found = (list(filter(self._stands, store.equal_to(core))) for store in self.stores[::-1])
        if not core or not (pairs := next(filter(None, found), [])):
            return None
        target = pairs[0].tgt.strip()
        flags = ("ambiguous",) if any(pair.tgt.strip() != target for pair in pairs) else ()
        if len(core.splitlines()) == 1:  # one line in is one line out
            target = " ".join(target.splitlines())
        before, _, after = text.partition(core)
        matches = (_match(pairs[0], 1.0),)
        return Translation(before + target + after, from_memory=True, flags=flags, matches=matches)

    def similar(self, sentence: str) -> list[Match]:
        """Pairs that cover the sentence: each is chosen for what the earlier ones lack."""
        words = words_of(sentence)
        if not (words and len(self)):
            return []
        terms = sorted(terms_of(words))
        idf = np.sqrt(max(self.stores, key=len).similar.weights(terms))
        worth = dict(zip(terms, (idf / idf.sum()).tolist(), strict=True))
        candidates = list(self._candidates(words, terms))

        def use(each: _Candidate) -> float:
            return sum(worth[term] for term in each.terms) + _LIKENESS * each.likeness

        chosen: list[Match] = []
        while candidates and len(chosen) < _MOST:
            if use(best := max(candidates, key=use)) < _LEAST_USE:
                break
            candidates.remove(best)
            chosen.append(best.match)
            for term in best.terms:
                worth[term] *= _COVERED
        return chosen

    def _candidates(self, words: list[str], terms: list[int]) -> Iterator[_Candidate]:
        """The newest first, and only the newest of those whose sources have the same words."""
        from rapidfuzz.distance import Levenshtein

        seen: set[tuple[str, ...]] = set()
        for store in reversed(self.stores):
            rows, cosines = store.similar.nearest(terms, _CANDIDATES)
            for row, cosine in sorted(zip(rows.tolist(), cosines.tolist(), strict=True))[::-1]:
                pair = store[row]
                if (own := tuple(words_of(pair.src))) not in seen and self._stands(pair):
                    seen.add(own)
                    similarity = Levenshtein.normalized_similarity(words, own)
                    shared = terms_of(own).intersection(terms)
                    yield _Candidate(_match(pair, similarity), shared, cosine + similarity)

    def _stands(self, pair: Pair) -> bool:
        forgotten = self.corrections.forgotten
        return not forgotten or (exact_key(pair.src), exact_key(pair.tgt)) not in forgotten


def _match(pair: Pair, similarity: float) -> Match:
    return Match(pair.src, pair.tgt, round(similarity, 2), pair.doc or pair.label or "")
