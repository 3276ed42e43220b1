"""BLEU and chrF, from statistics that are taken once for each line and then summed."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import regex
from sacrebleu.metrics import BLEU, CHRF

from domainmt.errors import InputError

# sacreBLEU's word tokenisers for Japanese need extra packages, and it has none for the others.
_TOKENISERS = {"zh": "zh", **dict.fromkeys(("ja", "th", "km", "lo", "my"), "char")}


def bleu_metric(language: str | None, references: Sequence[str] | None = None) -> BLEU:
    """sacreBLEU's BLEU, with a tokeniser that suits the target language."""
    tokeniser = "13a"
    if language:
        from domainmt.corpus.languages import language_of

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


class Scorer:
    """Scores any number of systems against one reference."""

    def __init__(self, references: Sequence[str], language: str | None = None) -> None:
        if not references:
            raise InputError("the reference is empty", "Give at least one line.")
        self.lines = len(references)
        self.metrics: dict[str, Any] = {
            "bleu": bleu_metric(language, references),
            "chrf": CHRF(references=[references]),
        }

    def signatures(self) -> dict[str, str]:
        return {name: str(metric.get_signature()) for name, metric in self.metrics.items()}

    def statistics(self, outputs: Sequence[str]) -> dict[str, np.ndarray]:
        """For each metric, (lines, counts)."""
        if len(outputs) != self.lines:  # sacreBLEU would score the shorter of the two in silence
            cause = f"{len(outputs)} translations cannot be scored against {self.lines} references"
            raise InputError(cause, "Give one translation for each line of the reference.")
        return {
            name: np.array(metric._extract_corpus_statistics(outputs, None), np.float64)
            for name, metric in self.metrics.items()
        }

    def scores(self, metric: str, sums: np.ndarray) -> np.ndarray:
        """One score for each row of summed statistics."""
        compute = self.metrics[metric]._compute_score_from_stats
        return np.array([compute(row).score for row in sums.tolist()])
