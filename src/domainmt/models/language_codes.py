"""A model's own spelling of a language, such as de_DE, deu or deu_Latn for de."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from domainmt.text.languages import language_tag

if TYPE_CHECKING:
    from langcodes import Language

# What a model means by these, where CLDR does not say so or takes them for something else.
_MEANINGS = {
    "pob": "pt-BR", "pbt": "ps", "quy": "qu", "fuv": "ff", "nob": "no", "nb": "no",
    "kor_Hang": "ko", "hbs": "und",
}  # fmt: skip


def code_for(language: str, codes: Iterable[str]) -> str | None:
    """The nearest code of that very language. A related language never does, however close.

    Nor does a code that names another script than the one which was asked for.
    """
    wanted = _read(language_tag(language))
    if not wanted:
        return None
    script, ranked = wanted.maximize().script, []
    for code in codes:
        own = _read(code)
        if not own or own.language != wanted.language:
            continue
        other_script = own.maximize().script != script
        if not (other_script and own.script and (wanted.script or wanted.territory)):
            region = 0 if own.territory == wanted.territory else 2 if own.territory else 1
            ranked.append((other_script, region, not own.script, code))
    return min(ranked)[-1] if ranked else None


def related_code(language: str, codes: Iterable[str]) -> str | None:
    """The code of the nearest language, such as Croatian for Bosnian."""
    import langcodes

    by_tag = {str(own): code for code in sorted(codes, reverse=True) if (own := _read(code))}
    wanted = _read(language_tag(language))
    base = (wanted and wanted.language) or "und"
    return by_tag.get(langcodes.closest_match(base, list(by_tag), max_distance=9)[0])


def _read(code: str) -> "Language | None":
    import langcodes  # absent from bare GPU hosts

    first, *rest = code.removesuffix("_XX").replace("-", "_").split("_")  # XX: no region, in mBART
    tag = _MEANINGS.get(code) or "-".join([_MEANINGS.get(first, first), *rest])
    return (
        langcodes.Language.get(tag).prefer_macrolanguage() if langcodes.tag_is_valid(tag) else None
    )
