"""Steering the search towards a glossary's terms, so that they inflect and the sentence agrees."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

from domainmt.memory.retrieval import Held
from domainmt.text.icu import split_branches
from domainmt.text.markup import Span
from domainmt.text.masking import Finder, Masker
from domainmt.text.segment import Translation, in_order
from domainmt.translation.glossary import Glossary, Term
from domainmt.translation.inflection import count_forms


@dataclass(frozen=True)
class Terms:
    glossary: Glossary
    masker: Masker
    src: str

    def held(self, sentence: str) -> list[Held]:
        """Those that the model is shown, as pairs to steer it."""
        terms = self.glossary.terms_in(sentence, 0, len(sentence), self.src)
        pairs = dict.fromkeys((term.listed, term.span.text) for term in terms)
        return [Held(s, t, round(min(len(s) / len(sentence), 1), 2), "glossary") for s, t in pairs]

    def translate(
        self, texts: Sequence[str], translate: Callable[[Sequence[int], Finder], list[Translation]]
    ) -> list[Translation]:
        """`translate` takes some rows, and a finder of the terms to paste in.

        A term that steering does not bring is pasted in as it is listed. That would be the wrong
        form for an inflected one, which is flagged instead.
        """
        names = partial(self._find, lambda term: term.is_name)
        listed = partial(self._find, lambda term: not term.is_inflected)
        free = partial(self._find, lambda term: not (term.is_inflected or term.is_name))
        every = partial(self._find, lambda term: not term.is_name)
        done = translate(range(len(texts)), names)
        failed = [n for n, text in enumerate(texts) if self._lacks(done[n].text, text, free)]
        for row, pasted in zip(failed, translate(failed, listed), strict=True):
            done[row] = pasted
        return [
            replace(each, flags=in_order([*each.flags, "term"]))
            if self._lacks(each.text, text, every)
            else each
            for each, text in zip(done, texts, strict=True)
        ]

    def _find(
        self, wanted: Callable[[Term], bool], text: str, start: int, end: int
    ) -> Iterator[Span]:
        terms = self.glossary.terms_in(text, start, end, self.src)
        return (term.span for term in terms if wanted(term))

    def _lacks(self, translation: str, source: str, find: Finder) -> bool:
        # The branches of an ICU message are prose too, though the whole is protected.
        texts = [source, *split_branches(source)[1::2]]
        spans = (span for text in texts for span in self.masker.protected(text, find))
        wanted = Counter(span.text.casefold() for span in spans if span.kind == "term")
        return any(count_forms(term, translation) < count for term, count in wanted.items())
