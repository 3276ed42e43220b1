"""Everything between a user's text and the bare model."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from math import inf
from operator import add, attrgetter
from statistics import fmean
from typing import Protocol

import regex

from domainmt.text.capitals import normal_case
from domainmt.text.checks.copying import copies_capitals
from domainmt.text.checks.coverage import is_fuller, is_suspect
from domainmt.text.clauses import split_clauses
from domainmt.text.icu import brace_counts, split_branches, to_branch, with_categories
from domainmt.text.markup import find_markup, is_format, keeps_markup
from domainmt.text.masking import MARKER, Finder, Masked, Masker
from domainmt.text.segment import Match, Scored, Translation, in_order
from domainmt.text.sentences import halve, join_sentences, split_sentences
from domainmt.translation.hypotheses import Judge, Sentence, badness

_NEVER_FITS = 10_000  # characters; spares the tokenizer on very long lines
_MOST_CUTS = 3  # one within another, in a sentence that keeps failing
_MOST_MATCHES = 3
_SPACE = regex.compile(r"(?:[^\S\u00a0\u202f]|[\x1c-\x1f])++")  # all but no-break spaces


class Decoder(Protocol):
    def decode(self, sentences: Sequence[str], *, retry: bool = False) -> list[list[str]]:
        """Each sentence's hypotheses, best first, without those that hit the length limit.

        A retry has a wider beam and a ban on repeated n-grams.
        """

    def fits(self, sentence: str) -> bool:
        """Whether the sentence is within the model's length limit."""

    def matches(self, sentence: str) -> Sequence[Match]:
        """The stored pairs that steer the sentence's decoding."""


def translate_safely(
    texts: Sequence[str],
    decoder: Decoder,
    masker: Masker,
    src: str,
    tgt: str,
    find_terms: Finder | None = None,  # those that are pasted in
    max_lengths: Sequence[int | None] | None = None,
) -> list[Translation]:
    """One translation for each text, with its markup and layout, whatever the decoder returns.

    One that still fails a check after a retry, and after a cut between its clauses, has flags.
    """
    job = _Job(decoder, Judge(masker, src, tgt), find_terms)
    rooms = [inf if each is None else each for each in max_lengths or [None] * len(texts)]
    return [
        # Each sentence was held to a share of the room, but only the whole has to fit.
        _flagged(each, "length", len(each.text) > room)
        for each, room in zip(job.translate(texts, rooms), rooms, strict=True)
    ]


def markup_shown(text: str, masker: Masker, src: str) -> list[str]:
    """The markup that the model has to place, for benchmarks.

    The rest keeps its place by rule: block tags, and markup in a sentence that has no words.
    """
    sentences = split_sentences(text, src, masker.protected(text))[1::2]
    worded = (sentence for sentence in sentences if masker.mask(sentence).has_words)
    return [span.text for sentence in worded for span in find_markup(sentence)]


@dataclass(frozen=True)
class _Layout:
    """A text as sentences, and the spaces before, between and after them."""

    sentences: list[Sentence]
    spaces: list[str]


@dataclass(frozen=True)
class _Job:
    decoder: Decoder
    judge: Judge
    find_terms: Finder | None
    beams: dict[tuple[str, bool], list[str]] = field(default_factory=dict)  # by sentence and retry
    scores: dict[str, float] = field(default_factory=dict)  # of each sentence's first hypothesis

    def translate(self, texts: Sequence[str], rooms: Sequence[float]) -> list[Translation]:
        layouts = []
        for text, room in zip(texts, rooms, strict=True):
            protected = self.judge.masker.protected(text, self.find_terms)
            parts = split_sentences(text, self.judge.src, protected)
            layouts.append(self._lay_out(parts, is_format(text), room))
        translations = self._translate_layouts(layouts, cuts=0)
        return self._translate_branches(list(map(self._with_evidence, translations, layouts)))

    def _lay_out(
        self, parts: list[str], in_format: bool, room: float, are_clauses: bool = False
    ) -> _Layout:
        """Mask each sentence, and halve it until it fits."""
        layout, length = _Layout([], parts[:1]), sum(map(len, parts))
        for sentence, space in zip(parts[1::2], parts[2::2], strict=True):
            masked = self.judge.masker.mask(sentence, self.find_terms)
            shown, share = normal_case(masked.text, self.judge.src), room * len(sentence) / length
            if self._fits(masked, shown.text) or not (halves := halve(sentence, masked.spans)):
                layout.sentences.append(Sentence(masked, shown, in_format, share, are_clauses))
            else:
                inner = self._lay_out(halves, in_format, share, are_clauses=True)
                layout.sentences.extend(inner.sentences)
                layout.spaces.extend(inner.spaces[1:-1])
            layout.spaces.append(space)
        return layout

    def _fits(self, masked: Masked, shown: str) -> bool:
        return not masked.has_words or (len(shown) < _NEVER_FITS and self.decoder.fits(shown))

    def _translate_layouts(self, layouts: list[_Layout], cuts: int) -> list[Translation]:
        sentences = [sentence for layout in layouts for sentence in layout.sentences]
        done = self._translate_sentences(sentences, cuts)
        return [self._join(layout, [done[each] for each in layout.sentences]) for layout in layouts]

    def _join(self, layout: _Layout, translations: list[Translation]) -> Translation:
        sources = [sentence.masked.source for sentence in layout.sentences]
        texts = [translation.text for translation in translations]
        source = "".join(map(add, layout.spaces, [*sources, ""]))
        text = source if texts == sources else join_sentences(texts, layout.spaces, self.judge.tgt)
        # Stray brackets in two sentences may come together as markup.
        if len(texts) > 1 and not keeps_markup(source, text):
            return _copy(source)
        whole = _combined(text, translations)
        # No other hypothesis is sought for these, since the copy may be right.
        copied = any(
            each.masked.copied_words
            or copies_capitals(each.masked.text, text, self.judge.src, self.judge.tgt)
            for each, text in zip(layout.sentences, texts, strict=True)
        )
        return _flagged(whole, "untranslated") if copied else whole

    def _translate_sentences(
        self, sentences: list[Sentence], cuts: int
    ) -> dict[Sentence, Translation]:
        """Decode, retry the failures, mend what still fails, and cut up what is left."""
        worded = [sentence for sentence in sentences if sentence.masked.has_words]
        first = self._decode(worded, retry=False)
        best = {sentence: self.judge.best(sentence, first[sentence]) for sentence in worded}
        failing = [s for s, found in best.items() if self._needs_retry(s, found, cuts)]
        for sentence, beam in self._decode(failing, retry=True).items():
            found = _least_bad(best[sentence], self.judge.best(sentence, beam))
            if not found or badness(found) >= 1:
                mended = self.judge.best_mended(sentence, first[sentence] + beam)
                found = _least_bad(found, mended and _flagged(mended, "repaired"))
            best[sentence] = found
        best.update(self._translate_in_parts(best, cuts))
        # The last resort is the source itself, which loses nothing.
        done = {s: found or _copy(s.masked.source) for s, found in best.items()}
        return {s: done.get(s) or Translation(s.masked.source) for s in sentences}

    def _needs_retry(self, sentence: Sentence, found: Translation | None, cuts: int) -> bool:
        """A wider beam is slow, and brings back no lost clause."""
        if found and "omission" in found.flags and self._cut(sentence, found, cuts):
            return False
        return not found or found.flags not in ((), ("unsure",))

    def _translate_in_parts(
        self, best: dict[Sentence, Translation | None], cuts: int
    ) -> dict[Sentence, Translation]:
        """For each sentence that is worth cutting in two, the better of its translations."""
        layouts = {
            sentence: self._lay_out(parts, sentence.in_format, sentence.room, are_clauses=True)
            for sentence, found in best.items()
            if (parts := self._cut(sentence, found, cuts))
        }
        if not layouts:
            return {}
        translations = self._translate_layouts(list(layouts.values()), cuts + 1)
        return {
            sentence: self._whole_or_parts(sentence, best[sentence], parts)
            for sentence, parts in zip(layouts, translations, strict=True)
        }

    def _cut(self, sentence: Sentence, found: Translation | None, cuts: int) -> list[str] | None:
        masked, judge = sentence.masked, self.judge
        if not found:
            return None if cuts else halve(masked.original, masked.spans, in_word=False)
        if cuts < _MOST_CUTS and (
            badness(found) >= 1 or is_suspect(masked.source, found.text, judge.src, judge.tgt)
        ):
            return split_clauses(masked.original, masked.spans, judge.src)
        return None

    def _whole_or_parts(
        self, sentence: Sentence, whole: Translation | None, parts: Translation
    ) -> Translation:
        if not whole:
            return _flagged(parts, "repaired")
        judge = self.judge
        if is_fuller(sentence.masked.source, parts.text, whole.text, judge.src, judge.tgt):
            # The parts show that the whole lost something.
            return min(parts, _flagged(whole, "omission"), key=badness)
        # Short parts pass the check of length more easily, though they say no more.
        return whole if "omission" in whole.flags else min(whole, parts, key=badness)

    def _decode(self, sentences: list[Sentence], retry: bool) -> dict[Sentence, list[str]]:
        """Each sentence's hypotheses, with no tab or line break of the model's making."""
        shown = dict.fromkeys(sentence.shown.text for sentence in sentences)
        if new := [text for text in shown if (text, retry) not in self.beams]:
            for text, beam in zip(new, self.decoder.decode(new, retry=retry), strict=True):
                tidy = (MARKER.sub(r"[\1]", _SPACE.sub(" ", each)).strip() for each in beam)
                self.beams[text, retry] = list(tidy)
                if beam and isinstance(beam[0], Scored):
                    self.scores.setdefault(text, beam[0].score)
        return {sentence: self.beams[sentence.shown.text, retry] for sentence in sentences}

    def _with_evidence(self, translation: Translation, layout: _Layout) -> Translation:
        shown = dict.fromkeys(each.shown.text for each in layout.sentences if each.masked.has_words)
        matches = (match for text in shown for match in self.decoder.matches(text))
        score = _mean_score((text, self.scores.get(text)) for text in shown)
        return replace(translation, matches=_most_similar(matches), score=score)

    def _translate_branches(self, translations: list[Translation]) -> list[Translation]:
        """An ICU message came through as one placeholder. Now its branches get their turn."""
        messages = [split_branches(translation.text) for translation in translations]
        branches = [brace_counts(branch) for parts in messages for branch in parts[1::2]]
        if not branches:
            return translations
        done = iter(self.translate(branches, [inf] * len(branches)))
        results = []
        for outer, parts in zip(translations, messages, strict=True):
            inner = list(islice(done, len(parts) // 2))
            parts[1::2] = map(to_branch, [each.text for each in inner], parts[1::2])
            whole = _combined(with_categories("".join(parts), self.judge.tgt), [outer, *inner])
            # A new plural form is a copy of another, whose endings may not suit it.
            results.append(whole if whole.text == "".join(parts) else _flagged(whole, "unsure"))
        return results


def _least_bad(*translations: Translation | None) -> Translation | None:
    return min(filter(None, translations), key=badness, default=None)


def _flagged(translation: Translation, flag: str, applies: bool = True) -> Translation:
    flags = {*translation.flags, flag} if applies else {*translation.flags} - {flag}
    return replace(translation, flags=in_order(flags), repaired="repaired" in flags)


def _copy(source: str) -> Translation:
    return Translation(source, repaired=True, flags=("untranslated", "repaired"))


def _combined(text: str, parts: Sequence[Translation]) -> Translation:
    flags = in_order(flag for part in parts for flag in part.flags)
    matches = _most_similar(match for part in parts for match in part.matches)
    score = _mean_score((part.text, part.score) for part in parts)
    return Translation(
        text, repaired="repaired" in flags, flags=flags, matches=matches, score=score
    )


def _mean_score(scored: Iterable[tuple[str, float | None]]) -> float | None:
    known = [(score, len(text)) for text, score in scored if score is not None]
    return round(fmean(*zip(*known, strict=True)), 4) if known else None


def _most_similar(matches: Iterable[Match]) -> tuple[Match, ...]:
    """Each stored pair once."""
    distinct: dict[tuple[str, str], Match] = {}
    for match in sorted(matches, key=attrgetter("similarity"), reverse=True):
        distinct.setdefault((match.src, match.tgt), match)
    return tuple(distinct.values())[:_MOST_MATCHES]
