"""Finding the stored translation of a text, or the pairs that together cover its words."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Self

import numpy as np
import regex

from domainmt.memory.index import terms_of, words_of
from domainmt.memory.store import Store, exact_term
from domainmt.text.languages import language_of
from domainmt.text.pair import Pair, exact_key
from domainmt.text.segment import Match, Translation

_CANDIDATES = 32  # from each store
# Pairs for a sentence: one for every few words. Each costs a quarter as much as translating it.
_WORDS_A_PAIR, _FEWEST, _MOST = 3, 4, 8
_LEAST_USE = 0.6  # of a pair that is worth that cost, times the pairs allowed
_COVERED = 0.3  # what a term is still worth once a pair has it
_LIKENESS = 0.15  # how far likeness as a whole counts beside the share that a pair covers
_FOREIGN = 0.9  # what is left of a pair's use in another domain. Less lost BLEU on dev.
# After a sentence's last mark, unless that may end an abbreviation.
_BREAK = regex.compile(r"(?<=[^\s.]{3}[.!?])\s+(?=\p{Lu})|(?<=[。！？])\s*+(?=\S)")
_MARKUP = terms_of(words_of("[1] [2]"))  # to share only this is no likeness
_ENDINGS = ("", ":", "…", "...")  # of one label, in a menu or beside a field
_ENDING = regex.compile(r"(?r)\s*(?:[:：…]|\.\.\.)?$")
_COLONS: dict[str | None, str] = {"fr": "\u00a0:", "zh": "：", "ja": "："}


class Held(Match):
    """A correction or a term whose whole source is in the sentence, and so steers harder."""


@dataclass(frozen=True)
class _Candidate:
    match: Match
    terms: set[int]
    likeness: float
    is_own: bool


@dataclass(frozen=True, eq=False)
class Corrections:
    """What reviewers have added to a memory, and taken out of it."""

    learned: Sequence[Store] = ()  # the oldest first
    forgotten: Set[tuple[str, str]] = frozenset()  # the `exact_key` of a source and its translation


@dataclass(frozen=True, eq=False)
class Memory:
    """Of two translations of one text, that of the later store wins.

    Within a store it is that of the text's own domain, and then the later.
    """

    given: Sequence[Store]
    corrections: Corrections = Corrections()
    clusters: Mapping[Store, np.ndarray] = field(default_factory=dict)  # of each row, where known
    domain: int | None = None  # the cluster of the text that is looked up
    terms: Callable[[str], Sequence[Held]] | None = None  # finds a glossary's in a sentence

    @property
    def stores(self) -> list[Store]:
        return [*self.given, *self.corrections.learned]

    def __len__(self) -> int:
        return sum(map(len, self.stores))

    def __bool__(self) -> bool:
        return bool(self.terms or len(self))

    def with_pairs(self, pairs: Iterable[Pair]) -> Self:
        return replace(self, given=[*self.given, Store.anew(pairs)])

    def exact(self, text: str) -> Translation | None:
        """The stored translation, inside the text's own leading and trailing space."""
        if not (pairs := self._equal_to(text)):
            return None
        target = pairs[0].tgt.strip()
        flags = ("ambiguous",) if any(pair.tgt.strip() != target for pair in pairs) else ()
        before, core, after = text.partition(text.strip())
        if len(core.splitlines()) == 1:  # one line in is one line out
            target = " ".join(target.splitlines())
        matches = (_match(pairs[0], 1.0),)
        return Translation(before + target + after, from_memory=True, flags=flags, matches=matches)

    def corrected(self, text: str, language: str) -> Translation | None:
        """From a correction that differs only in a closing colon or ellipsis."""
        if not self.corrections.learned:
            return None
        before, core, after = text.partition(text.strip() or text or " ")
        bare, learned = _bare(core), Memory([], self.corrections)
        ending = core[len(bare) :]
        if ending == ":":
            ending = _COLONS.get(language_of(language), ending)
        for other in _ENDINGS if bare else ():
            if (found := learned.exact(bare + other)) and _bare(found.text)[-1:].isalnum():
                target = _bare(found.text) + ending
                if (exact_key(core), exact_key(target)) not in self.corrections.forgotten:
                    return replace(found, text=before + target + after)
        return None

    def settles(self, text: str) -> bool:
        """Whether it has one translation of the text, whatever the domain."""
        return len({pair.tgt for pair in self._equal_to(text)}) == 1

    def similar(self, sentence: str) -> list[Match]:
        return [*(self.terms(sentence) if self.terms else ()), *self._covering(sentence)]

    def _covering(self, sentence: str) -> list[Match]:
        """Pairs that cover the sentence: each is chosen for what the earlier ones lack."""
        words = words_of(sentence)
        if not (words and len(self)):
            return []
        terms = sorted(terms_of(words))
        idf = np.sqrt(max(self.stores, key=len).similar.weights(terms))
        worth = dict(zip(terms, (idf / idf.sum()).tolist(), strict=True))
        candidates = list(self._candidates(words, terms))

        def use(each: _Candidate) -> float:
            whole = sum(worth[term] for term in each.terms) + _LIKENESS * each.likeness
            return whole if each.is_own else _FOREIGN * whole

        chosen: list[Match] = []
        most = min(max(len(words) // _WORDS_A_PAIR, _FEWEST), _MOST)
        while candidates and len(chosen) < most:
            if use(best := max(candidates, key=use)) < _LEAST_USE / most:
                break
            candidates.remove(best)
            chosen.append(best.match)
            for term in best.terms:
                worth[term] *= _COVERED
        return chosen

    def _equal_to(self, text: str) -> list[Pair]:
        """Its pairs in the last store that has any, the winner first."""
        key = exact_key(text)
        for store in reversed(self.stores if key else ()):
            ranked = self._ranked(store, store.exact.holding(exact_term(text)).tolist())
            if pairs := [pair for _, pair in ranked if exact_key(pair.src) == key]:
                return pairs
        return []

    def _candidates(self, words: list[str], terms: list[int]) -> Iterator[_Candidate]:
        """Only the winner among those whose sources have the same words."""
        from rapidfuzz.distance import Levenshtein

        seen: set[tuple[str, ...]] = set()
        for store in reversed(self.stores):
            rows, _ = store.similar.nearest(terms, _CANDIDATES)
            is_learned = store in self.corrections.learned
            for row, pair in self._ranked(store, rows.tolist()):
                for sentence, own, own_terms in _sentences(pair):
                    if own not in seen and (shared := own_terms.intersection(terms)) - _MARKUP:
                        seen.add(own)
                        similarity = Levenshtein.normalized_similarity(words, own)
                        likeness = similarity + 2 * len(shared) / (len(terms) + len(own_terms))
                        held = is_learned and f" {' '.join(own)} " in f" {' '.join(words)} "
                        match = _match(sentence, similarity, Held if held else Match)
                        yield _Candidate(match, shared, likeness, self._is_own(store, row))

    def _ranked(self, store: Store, rows: Iterable[int]) -> Iterator[tuple[int, Pair]]:
        forgotten = self.corrections.forgotten
        for row in sorted(rows, key=lambda row: (self._is_own(store, row), row), reverse=True):
            pair = store[row]
            if not forgotten or (exact_key(pair.src), exact_key(pair.tgt)) not in forgotten:
                yield row, pair

    def _is_own(self, store: Store, row: int) -> bool:
        clusters = self.clusters.get(store)
        return clusters is None or self.domain is None or bool(clusters[row] == self.domain)


@lru_cache(20_000)
def _sentences(pair: Pair) -> list[tuple[Pair, tuple[str, ...], set[int]]]:
    """With their words and terms. A pair is cut only if its two sides fall into like pieces."""
    sources, targets = (_BREAK.split(text.strip()) for text in pair[:2])
    pieces = [pair._replace(src=src, tgt=tgt) for src, tgt in zip(sources, targets, strict=False)]
    ratio = len(pair.tgt) / len(pair.src)
    if len(sources) != len(targets) or not all(
        0.5 < len(each.tgt) / len(each.src) / ratio < 2 for each in pieces
    ):
        pieces = [pair]
    return [(each, own, terms_of(own)) for each in pieces for own in [tuple(words_of(each.src))]]


def _bare(text: str) -> str:
    return _ENDING.sub("", text, count=1)


def _match(pair: Pair, similarity: float, kind: type[Match] = Match) -> Match:
    return kind(pair.src, pair.tgt, round(similarity, 2), pair.doc or pair.label or "")
