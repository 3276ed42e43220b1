"""Plural forms, as gettext counts and chooses them."""

import gettext
import re
from functools import lru_cache

from babel.messages.plurals import PLURALS

from domainmt.text.languages import language_of, language_tag

# Unicode gives the Romance languages a form for whole millions. Their catalogs have two forms, as
# msginit writes them, and msgfmt refuses those under a header that counts three.
_MILLIONS = "? 0 : n != 0 && n % 1000000 == 0 ? 1 : 2"


def plural_forms(language: str) -> str | None:
    """The usual Plural-Forms header for a language."""
    names = language_tag(language).replace("-", "_"), language_of(language)
    if not (known := [PLURALS[name] for name in names if name in PLURALS]):
        return None
    count, rule = known[0]
    if _MILLIONS in rule:
        count, rule = 2, rule.replace(_MILLIONS, "? 0 : 1")
    return f"nplurals={count}; plural={rule};"


@lru_cache(maxsize=64)
def counts_by_form(header: str) -> tuple[tuple[int, ...], ...]:
    """For each form, the counts up to 1,000 that choose it. Empty if the header is not valid."""
    match = re.search(r"nplurals\s*=\s*(\d\d?)\s*;\s*plural\s*=([^;]+)", header)
    if not match:
        return ()
    try:
        choose = gettext.c2py(match[2])
        chosen = [choose(count) for count in range(1001)]
    except (ValueError, ZeroDivisionError):
        return ()
    forms = range(int(match[1]))
    return tuple(tuple(n for n, choice in enumerate(chosen) if choice == form) for form in forms)


def singular_form(header: str) -> int | None:
    """The form that translates msgid. The rest, or an only form, translate msgid_plural."""
    forms = counts_by_form(header)
    if len(forms) == 1:
        return None
    return next((form for form, counts in enumerate(forms) if 1 in counts), 0)
