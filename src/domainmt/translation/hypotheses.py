"""Choosing among the hypotheses for one sentence."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from domainmt.text.capitals import NormalCase
from domainmt.text.checks import failed_checks, is_guess
from domainmt.text.checks.coverage import is_fuller, is_suspect
from domainmt.text.checks.quantities import with_local_thousands
from domainmt.text.clauses import as_clause
from domainmt.text.markup import keeps_markup
from domainmt.text.masking import Masked, Masker
from domainmt.text.repair import is_degenerate, mend_markers
from domainmt.text.segment import Translation, in_order
from domainmt.text.sentences import rewrap

_MILD = ("unsure", "repaired", "length")


@dataclass(frozen=True, eq=False)  # hashed by identity, which is cheap
class Sentence:
    masked: Masked
    shown: NormalCase  # what the model gets
    in_format: bool  # part of a printf string, where the model must add no percent sign
    room: float  # its share of the characters that the file has room for
    is_clause: bool


@dataclass(frozen=True)
class Judge:
    masker: Masker
    src: str
    tgt: str

    def best(self, sentence: Sentence, hypotheses: Iterable[str]) -> Translation | None:
        """The first with no flag, or else the first with the fewest. None if all break a rule."""
        return self._best(sentence, self._with_capitals(sentence, hypotheses))

    def best_mended(self, sentence: Sentence, hypotheses: Iterable[str]) -> Translation | None:
        """Likewise, after the mildest change of each one's markers that makes it keep the rules."""
        mended = (
            next(filter(lambda text: self._restore(sentence, text), texts), "")
            for each in self._with_capitals(sentence, hypotheses)
            for texts in [mend_markers(sentence.masked, each)]
        )
        return self._best(sentence, mended)

    def _with_capitals(self, sentence: Sentence, hypotheses: Iterable[str]) -> Iterator[str]:
        for each in hypotheses:
            if sentence.is_clause:
                each = as_clause(sentence.masked.text, each, self.tgt)
            yield sentence.shown.restore(each, self.tgt)

    def _best(self, sentence: Sentence, hypotheses: Iterable[str]) -> Translation | None:
        candidates = self._candidates(sentence, hypotheses)
        flagged = []
        for each in candidates:
            if not each.flags:
                return self._fullest(sentence, each, candidates)
            flagged.append(each)
        return min(flagged, key=badness, default=None)

    def _fullest(
        self, sentence: Sentence, first: Translation, others: Iterable[Translation]
    ) -> Translation:
        """Beam search favours what is short, so a later hypothesis may have a clause more."""
        source, languages = sentence.masked.source, (self.src, self.tgt)
        if is_suspect(source, first.text, *languages):
            for each in others:
                if not each.flags and is_fuller(source, each.text, first.text, *languages):
                    return each
        return first

    def _candidates(self, sentence: Sentence, hypotheses: Iterable[str]) -> Iterator[Translation]:
        """Those that keep the rules, with their flags."""
        source, first_failed = sentence.masked.text, None
        for each in hypotheses:
            each = with_local_thousands(source, each, self.src, self.tgt)
            # The checks tell prose from names and code by its small letters.
            pair = (sentence.shown.text, each.lower()) if sentence.shown.whole else (source, each)
            flags = failed_checks(*pair, self.src, self.tgt)
            first_failed = flags if first_failed is None else first_failed
            if not flags and is_guess(*pair, self.src, self.tgt, first_failed):
                flags = ("unsure",)
            if text := self._restore(sentence, each):
                too_long = ("length",) if len(text) > sentence.room else ()
                yield Translation(text, flags=in_order(flags + too_long))

    def _restore(self, sentence: Sentence, hypothesis: str) -> str | None:
        """The text for the user, unless the hypothesis breaks a rule of markup or runs away."""
        masked = sentence.masked
        if is_degenerate(masked.text, hypothesis):
            return None
        if sentence.in_format and hypothesis.count("%") > masked.text.count("%"):
            return None
        wrapped = rewrap(masked.original, masked.spans, hypothesis)
        text = wrapped and self.masker.restore(masked, wrapped)
        return text if text and keeps_markup(masked.source, text) else None


def badness(translation: Translation) -> float:
    """From 1, it is known to say something else than its source."""
    return sum(0.25 if flag in _MILD else 1 for flag in translation.flags)
