"""Plural forms, as gettext counts and chooses them."""

import gettext
import re
from functools import lru_cache

from domainmt.text.languages import language_of

_FEW = "n%10>=2 && n%10<=4 && (n%100<12 || n%100>14)"
_RULES = {
    "1; plural=0": "bo dz id ja jv km ko lo ms my su th vi wo yo yue zh",
    "2; plural=(n != 1)": (
        "af ast az bg bn ca da de el en eo es et eu fi fo fur fy gl gu ha he hi hu hy it ka kk kn "
        "ku ky lb ml mn mr nb ne nl nn no or pa ps pt si so sq sv sw ta te tk tr ur uz xh zu"
    ),
    "2; plural=(n > 1)": "am br fa fil fr ln mg oc pt-br ti tl wa",
    "2; plural=(n%10 != 1 || n%100 == 11)": "is mk",
    f"3; plural=(n%10==1 && n%100!=11 ? 0 : {_FEW} ? 1 : 2)": "be bs hr ru sr uk",
    f"3; plural=(n==1 ? 0 : {_FEW} ? 1 : 2)": "pl",
    "3; plural=(n==1 ? 0 : n>=2 && n<=4 ? 1 : 2)": "cs sk",
    "3; plural=(n==1 ? 0 : n==0 || (n%100>0 && n%100<20) ? 1 : 2)": "ro",
    "3; plural=(n%10==1 && n%100!=11 ? 0 : n%10>=2 && (n%100<10 || n%100>=20) ? 1 : 2)": "lt",
    "3; plural=(n%10==1 && n%100!=11 ? 0 : n!=0 ? 1 : 2)": "lv",
    "4; plural=(n%100==1 ? 0 : n%100==2 ? 1 : n%100==3 || n%100==4 ? 2 : 3)": "dsb hsb sl",
    "4; plural=(n==1 ? 0 : n==2 ? 1 : n!=8 && n!=11 ? 2 : 3)": "cy",
    "4; plural=(n==1 || n==11 ? 0 : n==2 || n==12 ? 1 : n>2 && n<20 ? 2 : 3)": "gd",
    "4; plural=(n==1 ? 0 : n==0 || (n%100>1 && n%100<11) ? 1 : n%100>10 && n%100<20 ? 2 : 3)": "mt",
    "5; plural=(n==1 ? 0 : n==2 ? 1 : n>2 && n<7 ? 2 : n>6 && n<11 ? 3 : 4)": "ga",
    "6; plural=(n<3 ? n : n%100>=3 && n%100<=10 ? 3 : n%100>=11 ? 4 : 5)": "ar",
}
_BY_LANGUAGE = {code: rule for rule, codes in _RULES.items() for code in codes.split()}


def plural_forms(language: str) -> str | None:
    """The usual Plural-Forms header for a language."""
    exact = _BY_LANGUAGE.get(language.lower().replace("_", "-"))
    rule = exact or _BY_LANGUAGE.get(language_of(language) or "")
    return f"nplurals={rule};" if rule else None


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
