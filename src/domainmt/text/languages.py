"""Language tags and names, as people write them."""

import re
from collections.abc import Iterable
from functools import cache, lru_cache
from typing import TYPE_CHECKING

from domainmt.errors import InputError

if TYPE_CHECKING:
    from langcodes import Language

_UNSPACED = frozenset({"zh", "yue", "ja", "th", "lo", "km", "my", "bo", "dz"})

# Nearly any three letters are the code of some language: `doc`, `key`, `src`, `tgt`, `txt`.
# So besides those with a two-letter equivalent, only the commonly translated ones count.
_THREE_LETTERS = re.compile("ast|ceb|ckb|dsb|fil|fur|gsw|haw|hsb|kab|nds|pap|scn|szl|tok|yue")
_SAME = {"nb": "no", "fil": "tl", "cmn": "zh"}

_OWN_NAMES = {
    "dansk": "da", "deutsch": "de", "eesti": "et", "englisch": "en", "anglais": "en",
    "allemand": "de", "español": "es", "français": "fr", "französisch": "fr", "greek": "el",
    "italiano": "it", "magyar": "hu", "malay": "ms", "nederlands": "nl", "norsk": "no",
    "polski": "pl", "português": "pt", "română": "ro", "suomi": "fi", "svenska": "sv",
    "türkçe": "tr", "čeština": "cs", "русский": "ru", "українська": "uk", "ไทย": "th",
    "中文": "zh", "日本語": "ja", "한국어": "ko", "farsi": "fa",
}  # fmt: skip
_QUALIFIERS = {"simplified": "Hans", "traditional": "Hant", "uk": "GB", "brazilian": "BR"}
_QUALIFIERS |= {"latin": "Latn", "cyrillic": "Cyrl", "british": "GB", "american": "US"}
_MODIFIERS: dict[str, dict] = {
    "@latin": {"script": "Latn"},
    "@latn": {"script": "Latn"},
    "@cyrillic": {"script": "Cyrl"},
    "@devanagari": {"script": "Deva"},
    "@valencia": {"variants": ["valencia"]},
}


def language_of(name: str) -> str | None:
    """The base code of a tag or a name: `en` for `en-US`, `EN_us`, `eng` and `English`.

    `id` and `no` are Indonesian and Norwegian here. Only a header can tell them from row numbers.
    """
    try:
        parsed = _parse(name)
    except ImportError:  # a bare GPU host has no langcodes, and is given plain codes
        code = re.match(r"[a-z]{2,3}(?=$|[-_])", name.strip().lower())
        return _SAME.get(code[0], code[0]) if code else None
    return parsed.language if parsed else None


def language_tag(name: str) -> str:
    """The BCP 47 tag: `pt-BR` for `pt_BR`, `de` for `German`, `sr-Latn` for `sr@latin`.

    A user's own code, such as `x_klingon`, keeps its letters.
    """
    parsed = _parse(name) or _parse_tag(name.strip(), rare=True)
    return parsed.to_tag() if parsed else re.sub(r"[\W_]+", "-", name.strip())


def is_unspaced(language: str) -> bool:
    """Whether the language is written without spaces between words."""
    return language_of(language) in _UNSPACED


def best_match(wanted: str, available: Iterable[str]) -> str | None:
    """The one of `available` that is nearest to `wanted`, among those of the same language.

    Another region will do if there is nothing nearer, but not a script other than the one asked
    for. The first of equally good ones wins.
    """
    ranked = [(rank, name) for name in available if (rank := _distance(wanted, name)) is not None]
    return min(ranked, key=lambda item: item[0])[1] if ranked else None


def missing_language(wanted: str, available: Iterable[str], file: str) -> "MissingLanguage":
    found = ", ".join(sorted(set(available))) or "none"
    cause = f"it has no text in '{wanted}' (languages found: {found})"
    return MissingLanguage(cause, "Check the source and target languages.", file=file)


class MissingLanguage(InputError):
    """A sound file that lacks a wanted language. In a folder, it is passed over."""


@lru_cache(maxsize=4096)
def _distance(wanted: str, name: str) -> int | None:
    if wanted.lower() == name.strip().lower():
        return 0
    ours, theirs = _parse(wanted), _parse(name)
    if not (ours and theirs and ours.language and theirs.language):
        return None
    if _SAME.get(ours.language, ours.language) != _SAME.get(theirs.language, theirs.language):
        return None
    if ours == theirs:
        return 1
    ours_full, theirs_full = ours.maximize(), theirs.maximize()
    if ours_full.script != theirs_full.script:
        return None if ours.script or ours.territory else 5
    if ours_full.territory == theirs_full.territory:
        return 2
    return 4 if theirs.territory else 3


@lru_cache(maxsize=4096)
def _parse(name: str) -> "Language | None":
    name = name.strip()
    return _parse_tag(name) or _parse_name(name.lower())


def _parse_tag(name: str, rare: bool = False) -> "Language | None":
    import langcodes  # absent from bare GPU hosts

    # POSIX locales may carry an encoding and a modifier: sr_RS.UTF-8@latin.
    tag = re.fullmatch(r"([a-z]{2,3})((?:[-_][a-z\d]{1,8})*)(?:\.utf-?8)?(@\w+)?", name.lower())
    if not tag:
        return None
    try:
        parsed = langcodes.Language.get(tag[1] + tag[2])
        code = parsed.language or ""
        if len(tag[1]) == 3 and not (rare or _THREE_LETTERS.fullmatch(tag[1]) or code in _SAME):
            letters = (parsed.to_alpha3(), parsed.to_alpha3("B"))
            if len(code) != 2 or tag[1] not in letters:
                return None
    except (ValueError, LookupError):
        return None
    if not parsed.is_valid():
        return None
    return parsed.update_dict(_MODIFIERS.get(tag[3], {}))


def _parse_name(name: str) -> "Language | None":
    """A name with an optional qualifier: `German`, `Portuguese (Brazil)`, `Simplified Chinese`."""
    import langcodes

    languages, qualifiers = _names()
    if name in languages:
        return langcodes.Language.get(languages[name])
    parts = re.fullmatch(r"(.+?)\s*[(\[,]\s*(.+?)[)\]]?", name) or re.fullmatch(r"(.+) (.+)", name)
    if not parts:
        return None
    for language, qualifier in (parts.groups(), parts.groups()[::-1]):
        if code := languages.get(language):
            if (tag := _parse_tag(qualifier)) and tag.language == code:
                return tag
            if qualifier in qualifiers:
                return langcodes.Language.get(f"{code}-{qualifiers[qualifier]}")
    return None


@cache
def _names() -> tuple[dict[str, str], dict[str, str]]:
    """Codes by lower-case name, from the IANA registry: of languages, and of what may follow."""
    from langcodes.registry_parser import parse_registry

    languages: dict[str, str] = {}
    regions: dict[str, str] = {}
    for entry in parse_registry():
        code = entry.get("Subtag", "")
        if len(code) == 2 and "Deprecated" not in entry:
            names = [name.split(" (")[0].lower() for name in entry["Description"]]
            if entry["Type"] == "language":
                languages |= dict.fromkeys(names, code)
            else:
                regions |= dict.fromkeys([*names, code.lower()], code)
    return languages | _OWN_NAMES, regions | _QUALIFIERS
