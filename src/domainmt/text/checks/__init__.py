"""Whether a translation says what its source says, told from the two texts alone."""

from collections.abc import Collection

from domainmt.text.checks.copying import is_untranslated
from domainmt.text.checks.coverage import clips, invents, omits
from domainmt.text.checks.lexicon import Wording
from domainmt.text.checks.negation import changes_polarity, has_unconfirmed_prefix, has_vague_prefix
from domainmt.text.checks.quantities import changes_number, changes_unit

_CHECKS = {
    "number": changes_number,
    "unit": changes_unit,
    "negation": changes_polarity,
    "omission": omits,
    "invention": invents,
    "untranslated": is_untranslated,
}


def failed_checks(source: str, translation: str, src: str, tgt: str) -> tuple[str, ...]:
    """The flags that a masked sentence's translation earns."""
    ours, theirs = Wording.of(source, src), Wording.of(translation, tgt)
    return tuple(flag for flag, fails in _CHECKS.items() if fails(ours, theirs))


def is_guess(source: str, translation: str, src: str, tgt: str, failed: Collection[str]) -> bool:
    """Whether a translation may pass by chance, given the checks that the likeliest one failed.

    A model that drops the `un` of `unpin`, or that copies or pads a label, does not know the word.
    Somewhere in its beam is a hypothesis that passes all the same.
    """
    ours, theirs = Wording.of(source, src), Wording.of(translation, tgt)
    if has_vague_prefix(ours, theirs) or clips(ours, theirs):
        return True
    if "negation" in failed and has_unconfirmed_prefix(ours, theirs):
        return True
    return ours.is_label and not {"untranslated", "invention"}.isdisjoint(failed)
