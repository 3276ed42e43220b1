"""Everything between a user's text and the bare model."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import islice
from operator import add
from typing import TYPE_CHECKING, Protocol

import regex

from domainmt.text.icu import brace_counts, split_branches, to_branch
from domainmt.text.markup import find_markup, is_format, keeps_markup
from domainmt.text.masking import MARKER, Finder, Masked, Masker
from domainmt.text.repair import is_degenerate, mend_markers
from domainmt.text.segment import Translation
from domainmt.text.sentences import halve, join_sentences, rewrap, split_sentences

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


def markup_shown(text: str, masker: Masker, src: str) -> list[str]:
    """The markup that the model has to place, for benchmarks.

    The rest keeps its place by rule: block tags, and markup in a sentence that has no words.
    """
    sentences = split_sentences(text, src, masker.protected(text))[1::2]
    worded = (sentence for sentence in sentences if masker.mask(sentence).has_words)
    return [span.text for sentence in worded for span in find_markup(sentence)]


@dataclass(frozen=True, eq=False)  # hashed by identity, which is cheap
class _Sentence:
    masked: Masked
    in_format: bool  # part of a printf string, where the model must add no percent sign


@dataclass(frozen=True)
class _Layout:
    """A text as sentences, and the spaces before, between and after them."""

    sentences: list[_Sentence]
    spaces: list[str]


@dataclass(frozen=True)
class _Job:
    decoder: Decoder
    masker: Masker
    src: str
    tgt: str
    find_terms: Finder | None

    def translate(self, texts: Sequence[str]) -> list[Translation]:
        layouts = []
        for text in texts:
            parts = split_sentences(text, self.src, self.masker.protected(text, self.find_terms))
            layouts.append(self._lay_out(parts, is_format(text)))
        return self._translate_branches(self._translate_layouts(layouts, last_try=False))

    def _lay_out(self, parts: list[str], in_format: bool) -> _Layout:
        """Mask each sentence, and halve it until it fits."""
        layout = _Layout([], parts[:1])
        for sentence, space in zip(parts[1::2], parts[2::2], strict=True):
            masked = self.masker.mask(sentence, self.find_terms)
            if self._fits(masked) or not (halves := halve(sentence, masked.spans)):
                layout.sentences.append(_Sentence(masked, in_format))
            else:
                inner = self._lay_out(halves, in_format)
                layout.sentences.extend(inner.sentences)
                layout.spaces.extend(inner.spaces[1:-1])
            layout.spaces.append(space)
        return layout

    def _fits(self, masked: Masked) -> bool:
        return not masked.has_words or (
            len(masked.text) < _NEVER_FITS and self.decoder.fits(masked.text)
        )

    def _translate_layouts(self, layouts: list[_Layout], last_try: bool) -> list[Translation]:
        sentences = [sentence for layout in layouts for sentence in layout.sentences]
        done = self._translate_sentences(sentences, last_try)
        return [self._join(layout, [done[each] for each in layout.sentences]) for layout in layouts]

    def _join(self, layout: _Layout, translations: list[Translation]) -> Translation:
        sources = [sentence.masked.source for sentence in layout.sentences]
        texts = [translation.text for translation in translations]
        source = "".join(map(add, layout.spaces, [*sources, ""]))
        text = source if texts == sources else join_sentences(texts, layout.spaces, self.tgt)
        # Stray brackets in two sentences may come together as markup.
        if len(texts) > 1 and not keeps_markup(source, text):
            return Translation(source, repaired=True)
        return Translation(text, repaired=any(each.repaired for each in translations))

    def _translate_sentences(
        self, sentences: list[_Sentence], last_try: bool
    ) -> dict[_Sentence, Translation]:
        """Decode, retry the failures, mend what still fails, and halve what cannot be mended."""
        done = {s: Translation(s.masked.source) for s in sentences if not s.masked.has_words}
        failing: dict[_Sentence, list[str]] = {s: [] for s in sentences if s not in done}
        for retry in (True,) if last_try else (False, True):
            beams = self._decode([sentence.masked.text for sentence in failing], retry)
            for sentence in list(failing):
                failing[sentence] += beams[sentence.masked.text]
                if text := self._first_valid(sentence, beams[sentence.masked.text]):
                    done[sentence] = Translation(text)
                    del failing[sentence]

        for sentence, beam in list(failing.items()):
            mended = (text for each in beam for text in mend_markers(sentence.masked, each))
            if text := self._first_valid(sentence, mended):
                del failing[sentence]
            # The last resort is the source itself, which loses nothing.
            done[sentence] = Translation(text or sentence.masked.source, repaired=True)
        return done if last_try else done | self._translate_halves(list(failing))

    def _translate_halves(self, sentences: list[_Sentence]) -> dict[_Sentence, Translation]:
        layouts = {
            sentence: self._lay_out(halves, sentence.in_format)
            for sentence in sentences
            if (halves := halve(sentence.masked.original, sentence.masked.spans, in_word=False))
        }
        translations = self._translate_layouts(list(layouts.values()), last_try=True)
        return {
            sentence: Translation(translation.text, repaired=True)
            for sentence, translation in zip(layouts, translations, strict=True)
        }

    def _decode(self, sentences: list[str], retry: bool) -> dict[str, list[str]]:
        """Each sentence's hypotheses, with no tab or line break of the model's making."""
        distinct = list(dict.fromkeys(sentences))
        beams = self.decoder.decode(distinct, retry=retry) if distinct else []
        return {
            sentence: [MARKER.sub(r"[\1]", _SPACE.sub(" ", each)).strip() for each in beam]
            for sentence, beam in zip(distinct, beams, strict=True)
        }

    def _first_valid(self, sentence: _Sentence, hypotheses: Iterable[str]) -> str | None:
        masked = sentence.masked
        for hypothesis in hypotheses:
            if is_degenerate(masked.text, hypothesis):
                continue
            if sentence.in_format and hypothesis.count("%") > masked.text.count("%"):
                continue
            wrapped = rewrap(masked.original, masked.spans, hypothesis)
            text = wrapped and self.masker.restore(masked, wrapped)
            if text and keeps_markup(masked.source, text):
                return text
        return None

    def _translate_branches(self, translations: list[Translation]) -> list[Translation]:
        """An ICU message came through as one placeholder. Now its branches get their turn."""
        messages = [split_branches(translation.text) for translation in translations]
        branches = [brace_counts(branch) for parts in messages for branch in parts[1::2]]
        if not branches:
            return translations
        done = iter(self.translate(branches))
        results = []
        for outer, parts in zip(translations, messages, strict=True):
            inner = list(islice(done, len(parts) // 2))
            parts[1::2] = map(to_branch, [each.text for each in inner], parts[1::2])
            repaired = any(each.repaired for each in (outer, *inner))
            results.append(Translation("".join(parts), repaired=repaired))
        return results
