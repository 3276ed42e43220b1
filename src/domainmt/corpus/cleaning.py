"""The rules that drop a pair, after Del, Korotkova and Fishel (2021)."""

import sys
from dataclasses import dataclass, field
from functools import cache

import numpy as np

from domainmt.corpus.characters import LETTER, SPACE, Characters
from domainmt.text.languages import is_unspaced

# Where no spaces mark the words: roughly how many characters make one, by range of code points.
_CHARACTERS_PER_WORD = {
    (0x0E00, 0x0FFF): 5.0,  # Thai, Lao, Tibetan
    (0x1000, 0x109F): 5.0,  # Burmese
    (0x1780, 0x17FF): 5.0,  # Khmer
    (0x3040, 0x30FF): 3.0,  # kana
    (0xFF66, 0xFF9F): 3.0,  # half-width kana
    (0x3400, 0x9FFF): 1.6,  # Han
    (0x20000, 0x32FFF): 1.6,  # rare Han
}


@dataclass(frozen=True)
class Cleaning:
    """A pair is dropped when a side is empty or past one of these limits."""

    max_tokens: int = field(default=100, metadata={"ge": 1})
    max_ratio: float = field(default=9.0, metadata={"gt": 1})  # reaching it is too much
    max_non_alphabetic: float = field(default=0.5, metadata={"ge": 0, "le": 1})
    audit: bool = True  # also keep misaligned pairs and the like out of training and memory


def find_faults(
    src: Characters, tgt: Characters, languages: tuple[str, str], cleaning: Cleaning
) -> dict[str, np.ndarray]:
    """For each rule, in the order in which they apply, whether each pair breaks it."""
    tokens = np.stack([_count_tokens(src, languages[0]), _count_tokens(tgt, languages[1])])
    shorter, longer = tokens.min(axis=0), tokens.max(axis=0)
    non_alphabetic = np.maximum(_non_alphabetic_share(src), _non_alphabetic_share(tgt))
    return {
        "empty": shorter == 0,
        "too_long": longer > cleaning.max_tokens,
        "length_ratio": longer >= cleaning.max_ratio * shorter,
        "non_alphabetic": non_alphabetic > cleaning.max_non_alphabetic,
    }


def _count_tokens(text: Characters, language: str) -> np.ndarray:
    """Words between spaces, or an estimate of the words in a language that has no spaces."""
    inside = text.kinds != SPACE
    if not is_unspaced(language):
        return text.sum(_run_starts(inside))
    shares = _word_shares().take(text.codes)
    foreign = _run_starts(inside & (shares == 0) & (text.codes < 0x2000))  # Latin words, numbers
    words = np.round(text.sum(shares + foreign))
    return np.maximum(words, text.sum(inside) > 0)


def _run_starts(mask: np.ndarray) -> np.ndarray:
    starts = mask.copy()
    starts[1:] &= ~mask[:-1]
    return starts


def _non_alphabetic_share(text: Characters) -> np.ndarray:
    visible = text.sum(text.kinds != SPACE)
    return (visible - text.sum(text.kinds == LETTER)) / np.maximum(visible, 1)


@cache
def _word_shares() -> np.ndarray:
    shares = np.zeros(sys.maxunicode + 1, np.float32)
    for (first, last), characters in _CHARACTERS_PER_WORD.items():
        shares[first : last + 1] = 1 / characters
    return shares
