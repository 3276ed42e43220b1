"""A negation that was lost or added, and a word that became its opposite."""

from domainmt.text.checks.alignment import counterparts
from domainmt.text.checks.lexicon import Wording, classes_of

# In the others, one negation may take several negators: "no sé nada".
_ONE_NEGATOR_EACH = frozenset({"en", "de", "nl"})
# A longer sentence has words such as "out" and "open" by chance.
_LONG = 13  # words
# Translators reword the prefixes of a sentence so long, and may spend a negator on it.
_REWORDED = 25  # words
# Everyday opposites, which are no sign of a reversed word, and which long sentences have by chance.
_PLAIN = frozenset({"before", "left", "most", "import", "upload", "increase", "yes"})


def changes_polarity(source: Wording, translation: Wording) -> bool:
    shared = source.listed & translation.listed
    return "negators" in shared and (
        _loses_negator(source, translation)
        or _adds_negator(source, translation)
        or _loses_prefix(source, translation)
        or _keeps_only_root(source, translation)
        or any(_is_opposed(source, translation, name[1:]) for name in shared if name[0] == "+")
    )


def has_unconfirmed_prefix(source: Wording, translation: Wording) -> bool:
    """Whether the source has a reversed word, and the lists cannot point to its translation."""
    confirmed = any(name[0] == "-" and name in translation.classes for name in source.classes)
    return bool(source.classes["reversed"]) and not confirmed


def has_vague_prefix(source: Wording, translation: Wording) -> bool:
    """Whether a short sentence's reversed word became some other negative word, or may have."""
    if not source.classes["reversed"] or len(source.words) >= _LONG or not translation.listed:
        return False
    for index, word in enumerate(source.words):
        classes = classes_of(word.lower(), source.language)
        if "reversed" not in classes:
            continue
        # An opening word is mostly an order, and "do not publish" is not "unpublish".
        turned = translation.classes["undoing"] or (index and translation.classes["negators"])
        if pairs := [name[1:] for name in classes & translation.listed if name[0] == "-"]:
            sides = [_sides(translation, pair) for pair in pairs]
            if not any(negative or (positive and turned) for positive, negative in sides):
                return True
        elif not (index or turned or translation.classes["negatives"]):
            return not translation.classes["negators"]
    return False


def _unmatched_negators(first: Wording, second: Wording) -> int:
    negations = first.classes["negators"]
    if not {first.language, second.language} <= _ONE_NEGATOR_EACH:
        negations = min(negations, 1)
    return negations - second.classes["negators"]


def _loses_negator(source: Wording, translation: Wording) -> bool:
    """A negative word stands in for one, unless it translates a negative word."""
    stand_ins = translation.classes["negatives"] - source.classes["negatives"]
    return _unmatched_negators(source, translation) > max(0, stand_ins)


def _adds_negator(source: Wording, translation: Wording) -> bool:
    if len(source.words) >= _REWORDED and source.classes["negators"]:
        return False
    return _unmatched_negators(translation, source) > source.classes["negatives"]


def _loses_prefix(source: Wording, translation: Wording) -> bool:
    if not source.classes["reversed"] or len(source.words) >= _REWORDED:
        return False
    if _unmatched_negators(translation, source) > 0:
        return False
    signs = {"negatives", "undoing"} | ({"separating"} if len(source.words) < _LONG else set())
    signs |= {name for name in translation.classes if name[0] == "-" and name[1:] not in _PLAIN}
    return not any(translation.classes[name] for name in signs)


def _keeps_only_root(source: Wording, translation: Wording) -> bool:
    """Whether `unclear` became `klar`, in a sentence of any length."""
    if _unmatched_negators(translation, source) > 0 or translation.classes["undoing"]:
        return False
    for word in map(str.lower, source.words):
        if word.startswith("un") and "negatives" in classes_of(word, source.language):
            found = counterparts(word[2:], source.language, translation)
            if found and not any(
                "negatives" in classes_of(each, translation.language)
                or counterparts(each, translation.language, source)
                for each in found
            ):
                return True
    return False


def _is_opposed(source: Wording, translation: Wording, pair: str) -> bool:
    """Whether one has only the positive word of the pair, and the other only the negative one."""
    if pair in _PLAIN and len(source.words) >= _LONG:
        return False
    for positive, negative in ((source, translation), (translation, source)):
        if _sides(positive, pair) == (True, False) and _sides(negative, pair) == (False, True):
            # "Not valid" is "invalid", and "cancel the subscription" is "unsubscribe".
            undone = positive.classes["undoing"] > negative.classes["undoing"]
            return not undone and positive.classes["negators"] == negative.classes["negators"]
    return False


def _sides(wording: Wording, pair: str) -> tuple[bool, bool]:
    return f"+{pair}" in wording.classes, f"-{pair}" in wording.classes
