"""A sentence cut between its clauses, for a model that loses some of them."""

from collections.abc import Sequence

import regex

from domainmt.text.checks.lexicon import classes_of
from domainmt.text.languages import language_of
from domainmt.text.markup import UNSPACED, Span

_GAP = regex.compile(
    r"(?P<mark>[,;:]|\s[–—-])?(?P<space>\s++)(?=(?P<next>\w*+))|(?<=[，；：])(?P<space>)"
)
_WORD = regex.compile(rf"{UNSPACED}|\w++")
_FIRST_WORD = regex.compile(r"\p{L}++")
_SENTENCE_END = regex.compile(r"(?<=[\p{L}\]])[.!?]$|(?<=[\w\]])$")
_FEWEST_WORDS = 3
# How much farther from the middle a place may be, as a share of the sentence, and still be chosen.
_BONUS = {";": 0.3, ":": 0.25, ",": 0.1, "": -0.1}
_CONJUNCTION_BONUS = 0.1


def split_clauses(sentence: str, protected: Sequence[Span], language: str) -> list[str] | None:
    """Two parts and the spaces around them, as `split_sentences` gives. None for a lone clause."""
    words = [word.start() for word in _WORD.finditer(sentence)]
    if len(words) < 2 * _FEWEST_WORDS:
        return None
    language, costs = language_of(language) or language, {}
    for gap in _GAP.finditer(sentence):
        start, end = gap.span("space")
        joins = "conjunctions" in classes_of(gap["next"] or "", language)
        mark = "," if gap["mark"] or start == end else ""
        if (mark or joins) and words[_FEWEST_WORDS - 1] < start <= words[-_FEWEST_WORDS]:
            bonus = _BONUS.get(gap["mark"], _BONUS[mark]) + joins * _CONJUNCTION_BONUS
            costs[start, end] = abs(start / len(sentence) - 0.5) - bonus
    for start, end in sorted(costs, key=costs.__getitem__):
        if not any(span.start < end and start < span.end for span in protected):
            return ["", sentence[:start], sentence[start:end], sentence[end:], ""]
    return None


def as_clause(source: str, translation: str, language: str) -> str:
    """Models make a sentence of a clause. This takes back its capital and its full stop."""
    if source[:1].isalnum():
        translation = translation.lstrip(",; ")
    if source[-1:] in ",;:" or source[-1:].isalnum():
        mark = "" if source[-1:].isalnum() else source[-1:]
        translation = _SENTENCE_END.sub(mark, translation, count=1)
    language = language_of(language) or language
    first = _FIRST_WORD.match(translation)
    # Any other word may be a name, or a German noun. `Sie` and `I` keep their capitals.
    common = first and "common" in classes_of(first[0].lower(), language)
    if source[:1].islower() and common and not regex.match(r"(?:Sie|Ihr\w*|I)\b", translation):
        return translation[0].lower() + translation[1:]
    return translation
