"""Which way round a bilingual file is, for the languages wanted."""

from typing import Literal

from domainmt.formats.base import Request
from domainmt.text.languages import MissingLanguage, best_match, missing_language

Direction = Literal["forward", "reversed"]


def direction_of(source: str | None, target: str | None, request: Request) -> Direction | None:
    """None if the stated languages lack a wanted one. An unstated language may be any other."""
    stated = [language for language in (source, target) if language]
    src = best_match(request.src, stated)
    if request.tgt:
        others = [language for language in stated if language != src]
        tgt = best_match(request.tgt, others)
        if len(stated) > bool(src) + bool(tgt):
            return None
    elif source and not src:
        return None
    if source:
        return "forward" if src == source else "reversed"
    return "reversed" if src else "forward"


def lacking(stated: set[str], request: Request, file: str) -> MissingLanguage:
    """The error for a file that has the `stated` languages and no pair of those wanted."""
    src = best_match(request.src, sorted(stated))
    if not (src and request.tgt):
        return missing_language(request.src, stated, file)
    if not best_match(request.tgt, stated - {src}):
        return missing_language(request.tgt, stated, file)
    found = ", ".join(sorted(stated))
    cause = f"no unit has both '{request.src}' and '{request.tgt}' (languages found: {found})"
    return MissingLanguage(cause, "Check the source and target languages.", file=file)
