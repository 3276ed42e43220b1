"""Everything between a user's text and the bare model."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Protocol

import regex

from domainmt.translation.icu import brace_counts, split_branches, unbrace_counts
from domainmt.translation.markup import keeps_markup
from domainmt.translation.masking import Finder, Masked, Masker
from domainmt.translation.repair import is_degenerate, mend_markers
from domainmt.translation.segment import Translation
from domainmt.translation.sentences import halve, join_sentences, rewrap, split_sentences

if TYPE_CHECKING:
    from domainmt.translation.glossary import Glossary

_NEVER_FITS = 10_000  # characters; spares the tokenizer on very long lines
_SPACE = regex.compile(r"(?:[^\S\u00a0\u202f]|[\x1c-\x1f])++")  # all but no-break spaces


class Decoder(Protocol):
    def decode(self, sentences: Sequence[str], *, retry: bool = False) -> list[list[str]]:
        """Each sentence's hypotheses, best first, without those that hit the length limit.

        A retry has a wider beam and a ban on repeated n-grams.
        """

    def fits(self, sentence: str) -> bool:
        """Whether the sentence is within the model's length limit."""


def translate_safely(
    texts: Sequence[str],
    decoder: Decoder,
    masker: Masker,
    src: str,
    tgt: str,
    glossary: "Glossary | None" = None,
) -> list[Translation]:
    """One translation for each text, with its markup and layout, whatever the decoder returns."""
    return _Job(decoder, masker, src, tgt, glossary.find if glossary else None).translate(texts)


@dataclass(frozen=True)
class _Job:
    decoder: Decoder
    masker: Masker
    src: str
    tgt: str
    find_terms: Finder | None

    def translate(self, texts: Sequence[str]) -> list[Translation]:
        layouts = [self._split(text) for text in texts]
        done = self._translate_sentences(_sentences(layouts), may_halve=True)
        return self._translate_branches([self._join(layout, done) for layout in layouts])

    def _split(self, text: str) -> list[str]:
        """Space and sentences that fit, by turns."""
        parts = split_sentences(text, self.src, self.masker.protected(text, self.find_terms))
        layout = parts[:1]
        for sentence, space in zip(parts[1::2], parts[2::2], strict=True):
            layout += [*self._fit(sentence), space]
        return layout

    def _fit(self, sentence: str) -> list[str]:
        masked = self.masker.mask(sentence, self.find_terms)
        if not masked.has_words or self._fits(masked) or not (halves := self._halve(sentence)):
            return [sentence]
        return [*self._fit(halves[1]), halves[2], *self._fit(halves[3])]

    def _fits(self, masked: Masked) -> bool:
        return len(masked.text) < _NEVER_FITS and self.decoder.fits(masked.text)

    def _halve(self, sentence: str) -> list[str] | None:
        return halve(sentence, self.masker.protected(sentence, self.find_terms))

    def _join(self, layout: list[str], done: dict[str, Translation]) -> Translation:
        parts, translations = list(layout), [done[sentence] for sentence in layout[1::2]]
        parts[1::2] = [translation.text for translation in translations]
        text = "".join(parts) if parts == layout else join_sentences(parts, self.tgt)
        return Translation(text, repaired=any(each.repaired for each in translations))

    def _translate_sentences(
        self, sentences: Iterable[str], may_halve: bool
    ) -> dict[str, Translation]:
        masked = {each: self.masker.mask(each, self.find_terms) for each in sentences}
        done = {each: Translation(m.source) for each, m in masked.items() if not m.has_words}
        sound: dict[str, list[str]] = {each: [] for each in masked if each not in done}
        for retry in (False, True) if may_halve else (True,):
            failing = [sentence for sentence in sound if sentence not in done]
            beams = self._decode([masked[sentence].text for sentence in failing], retry)
            for sentence in failing:
                beam = beams[masked[sentence].text]
                sound[sentence] += beam
                if text := self._first_valid(masked[sentence], beam):
                    done[sentence] = Translation(text)

        lost = {}
        for sentence in (sentence for sentence in sound if sentence not in done):
            source = masked[sentence]
            mended = (text for each in sound[sentence] for text in mend_markers(source.text, each))
            text = self._first_valid(source, mended)
            # The last resort is the source itself, which loses nothing.
            done[sentence] = Translation(text or source.source, repaired=True)
            if not text and may_halve and " " in sentence and (halves := self._halve(sentence)):
                lost[sentence] = halves
        if lost:
            parts = self._translate_sentences(_sentences(lost.values()), may_halve=False)
            for sentence, halves in lost.items():
                text = self._join(halves, parts).text
                if keeps_markup(masked[sentence].source, text):
                    done[sentence] = Translation(text, repaired=True)
        return done

    def _decode(self, sentences: list[str], retry: bool) -> dict[str, list[str]]:
        """Each sentence's hypotheses on one line each, less those that ran away or are empty."""
        distinct = list(dict.fromkeys(sentences))
        beams = self.decoder.decode(distinct, retry=retry) if distinct else []
        return {
            sentence: [
                _SPACE.sub(" ", hypothesis).strip()
                for hypothesis in beam
                if not is_degenerate(sentence, hypothesis)
            ]
            for sentence, beam in zip(distinct, beams, strict=True)
        }

    def _first_valid(self, masked: Masked, hypotheses: Iterable[str]) -> str | None:
        for hypothesis in hypotheses:
            text = self.masker.restore(masked, hypothesis)
            text = text and rewrap(masked.source, text)
            if text and keeps_markup(masked.source, text):
                return text
        return None

    def _translate_branches(self, translations: list[Translation]) -> list[Translation]:
        """An ICU message came through as one placeholder. Now its branches get their turn."""
        layouts = [split_branches(translation.text) for translation in translations]
        branches = _sentences(layouts)
        if not branches:
            return translations
        done = dict(zip(branches, self.translate([*map(brace_counts, branches)]), strict=True))
        results = []
        for outer, parts in zip(translations, layouts, strict=True):
            inner = [done[branch] for branch in parts[1::2]]
            parts[1::2] = [unbrace_counts(each.text) for each in inner]
            repaired = any(each.repaired for each in (outer, *inner))
            results.append(Translation("".join(parts), repaired=repaired))
        return results


def _sentences(layouts: Iterable[list[str]]) -> list[str]:
    return list(dict.fromkeys(sentence for layout in layouts for sentence in layout[1::2]))
