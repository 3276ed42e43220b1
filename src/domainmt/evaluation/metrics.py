"""sacreBLEU's BLEU and chrF, from counts that are taken once for each line and then summed."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import regex

from domainmt.errors import InputError

METRICS = ("bleu", "chrf")
_BETA = 2  # chrF's

# sacreBLEU's default tokeniser splits at spaces, which these languages lack or, in Korean, put only
# after a word's particles. Its own for Japanese and Korean need MeCab.
_TOKENISERS = {
    **dict.fromkeys(("zh", "cmn", "yue"), "zh"),
    **dict.fromkeys(("ja", "ko", "th", "km", "lo", "my", "bo", "dz"), "char"),
}
_SCRIPTS = {
    "ko": "Hangul", "th": "Thai", "km": "Khmer", "lo": "Lao", "my": "Myanmar", "bo": "Tibetan",
}  # fmt: skip


def bleu_metric(language: str | None, references: Sequence[str] | None = None) -> Any:
    """sacreBLEU's BLEU, with a tokeniser that suits the target language."""
    from sacrebleu.metrics import BLEU

    tokeniser = "13a"
    if language:
        from domainmt.text.languages import language_of

        tokeniser = _TOKENISERS.get(language_of(language) or "", tokeniser)
    return BLEU(tokenize=tokeniser, force=True, references=[references] if references else None)


def language_by_script(texts: Sequence[str]) -> str | None:
    """A language with a tokeniser of its own, if most letters are in its script."""
    letters = "".join(regex.findall(r"\p{L}+", "".join(texts[:1000])))

    def share(script: str) -> float:
        return len(regex.findall(rf"\p{{{script}}}", letters)) / max(len(letters), 1)

    han, kana = share("Han"), share("Hiragana") + share("Katakana")
    if han + kana > 0.5:
        return "ja" if kana > han / 10 else "zh"
    return next((language for language, script in _SCRIPTS.items() if share(script) > 0.5), None)


class Scorer:
    """Counts the n-grams that any number of systems share with one reference."""

    def __init__(self, references: Sequence[str], language: str | None = None) -> None:
        from sacrebleu.metrics import CHRF

        if not references:
            raise InputError("the reference is empty", "Give at least one line.")
        self.lines = len(references)
        self.metrics = {
            "bleu": bleu_metric(language, references),
            "chrf": CHRF(references=[references]),
        }

    def statistics(self, outputs: Sequence[str]) -> dict[str, np.ndarray]:
        """For each metric, (lines, counts). sacreBLEU has no public call that gives chrF's."""
        check_lengths(len(outputs), self.lines)
        return {
            name: np.array(metric._extract_corpus_statistics(outputs, None), np.int32)
            for name, metric in self.metrics.items()
        }


def scores_of(metric: str, sums: np.ndarray) -> np.ndarray:
    """One score for each row of summed counts.

    sacreBLEU scores one row at a time, which measures 20 to 70 times as slow, and a test takes
    thousands of rows for each system, metric and label.
    """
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
