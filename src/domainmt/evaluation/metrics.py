"""BLEU and chrF, from statistics that are taken once for each line and then summed.

The tokenisers and the definitions are sacreBLEU's. The counting is done on arrays.
"""

from collections.abc import Sequence
from itertools import chain

import numpy as np
import regex
from sacrebleu.metrics import BLEU, CHRF

from domainmt.errors import InputError
from domainmt.evaluation.ngrams import Lines, References

METRICS = ("bleu", "chrf")
_WORD_ORDERS, _CHARACTER_ORDERS, _BETA = 4, 6, 2

# sacreBLEU's word tokenisers for Japanese need extra packages, and it has none for the others.
_TOKENISERS = {"zh": "zh", **dict.fromkeys(("ja", "th", "km", "lo", "my"), "char")}


def bleu_metric(language: str | None, references: Sequence[str] | None = None) -> BLEU:
    """sacreBLEU's BLEU, with a tokeniser that suits the target language."""
    tokeniser = "13a"
    if language:
        from domainmt.text.languages import language_of

        tokeniser = _TOKENISERS.get(language_of(language) or "", tokeniser)
    return BLEU(tokenize=tokeniser, force=True, references=[references] if references else None)


def language_by_script(texts: Sequence[str]) -> str | None:
    """Chinese, Japanese or Thai, if most letters are theirs. BLEU treats other languages alike."""
    text = "".join(texts[:1000])
    han, kana, thai, letters = (
        len(regex.findall(script, text))
        for script in (r"\p{Han}", r"[\p{Hiragana}\p{Katakana}]", r"\p{Thai}", r"\p{L}")
    )
    if han + kana > letters / 2:
        return "ja" if kana > han / 10 else "zh"
    return "th" if thai > letters / 2 else None


def signatures(language: str | None) -> dict[str, str]:
    """The settings of each metric, as sacreBLEU writes them."""
    metrics = bleu_metric(language, ["one"]), CHRF(references=[["one"]])
    return {name: str(each.get_signature()) for name, each in zip(METRICS, metrics, strict=True)}


class Scorer:
    """Scores any number of systems against one reference."""

    def __init__(self, references: Sequence[str], language: str | None = None) -> None:
        if not references:
            raise InputError("the reference is empty", "Give at least one line.")
        self.lines = len(references)
        self._vocabulary = _Vocabulary(language)
        self._words = References(self._vocabulary.encode(references), _WORD_ORDERS)
        self._characters = References(_characters(references), _CHARACTER_ORDERS)

    def statistics(self, outputs: Sequence[str]) -> dict[str, np.ndarray]:
        """For each metric, (lines, counts), in sacreBLEU's order."""
        check_lengths(len(outputs), self.lines)
        words, characters = self._vocabulary.encode(outputs), _characters(outputs)
        lengths = words.lengths, self._words.lines.lengths
        bleu = np.column_stack([*lengths, self._words.matches(words), words.totals(_WORD_ORDERS)])
        wanted = self._characters.lines.totals(_CHARACTER_ORDERS)
        given = characters.totals(_CHARACTER_ORDERS) * (wanted > 0)
        chrf = np.stack([given, wanted, self._characters.matches(characters)], 2)
        return {"bleu": bleu, "chrf": chrf.reshape(self.lines, -1)}

    @staticmethod
    def scores(metric: str, sums: np.ndarray) -> np.ndarray:
        """One score for each row of summed statistics."""
        with np.errstate(divide="ignore", invalid="ignore"):  # where the score is 0
            found = {"bleu": _bleu, "chrf": _chrf}[metric](np.asarray(sums, np.float64))
        return np.where(np.isfinite(found), found, 0.0)


def check_lengths(outputs: int, references: int) -> None:
    if outputs != references:
        cause = f"{outputs} translations cannot be scored against {references} references"
        raise InputError(cause, "Give one translation for each line of the reference.")


def _bleu(sums: np.ndarray) -> np.ndarray:
    """The first order with no match counts as half a match, the next as a quarter, and so on."""
    length, wanted = sums[:, :2].T
    matches, totals = np.hsplit(sums[:, 2:], 2)
    smoothed = np.where(matches > 0, matches, 0.5 ** np.cumsum(matches == 0, 1))
    brevity = np.minimum(0, 1 - wanted / length)
    return np.asarray(100 * np.exp(np.log(smoothed / totals).mean(1) + brevity) * matches.any(1))


def _chrf(sums: np.ndarray) -> np.ndarray:
    """Precision and recall are means over the orders that both sides have."""
    given, wanted, matches = (sums[:, first::3] for first in range(3))
    present = (given > 0) & (wanted > 0)
    precision, recall = (
        np.where(present, matches / totals, 0).sum(1) / present.sum(1) for totals in (given, wanted)
    )
    return np.asarray(100 * (1 + _BETA**2) * precision * recall / (_BETA**2 * precision + recall))


def _characters(lines: Sequence[str]) -> Lines:
    return Lines.of_characters(["".join(line.split()) for line in lines])


class _Vocabulary(dict[str, list[int]]):
    """The token numbers of each stretch of text, which is tokenised when it is first met."""

    def __init__(self, language: str | None) -> None:
        self._tokenise = bleu_metric(language).tokenizer
        self._by_word = self._tokenise.signature() == "13a"  # none of its rules looks past a space
        self._numbers: dict[str, int] = {}

    def __missing__(self, text: str) -> list[int]:
        tokens = [text] if self._by_word and text.isalnum() else self._tokenise(text).split()
        self[text] = [self._numbers.setdefault(token, len(self._numbers)) for token in tokens]
        return self[text]

    def encode(self, lines: Sequence[str]) -> Lines:
        symbols: list[int] = []
        ends = []
        for line in map(str.rstrip, lines):
            stretches = line.split(" ") if self._by_word else [line]
            symbols += chain.from_iterable(map(self.__getitem__, stretches))
            ends.append(len(symbols))
        return Lines(np.array(symbols, np.int64), np.diff(ends, prepend=0))
