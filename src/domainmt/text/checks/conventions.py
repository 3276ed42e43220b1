"""How a language writes numbers and units, from Unicode's locale data (CLDR)."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from typing import TYPE_CHECKING, Generic, Literal, TypeVar

import regex

from domainmt.text.checks.lexicon import WORD, plain
from domainmt.text.languages import language_of
from domainmt.text.markup import UNSPACED

if TYPE_CHECKING:
    from babel import Locale
    from unicode_rbnf import RbnfEngine

T = TypeVar("T")

_MEASURES = {
    "length": "kilometer meter centimeter millimeter micrometer nanometer mile yard foot inch",
    "area": "square-kilometer square-meter square-mile square-foot hectare acre",
    "volume": "liter deciliter centiliter milliliter cubic-meter gallon pint teaspoon tablespoon",
    "mass": "tonne kilogram gram milligram microgram pound ounce",
    "temperature": "celsius fahrenheit",
    "digital": "terabyte gigabyte megabyte kilobyte byte gigabit megabit kilobit bit",
    "electric": "volt ampere milliampere",
    "power": "watt kilowatt megawatt",
    "frequency": "hertz kilohertz megahertz gigahertz",
    "concentr": "percent",
    "duration": "year month week day hour minute second millisecond",
}
# Each with a currency of the same name, to tell `dollar` from `US` in any language.
_CURRENCIES = {"USD": "CAD", "GBP": "EGP", "CHF": "BIF", "RON": "MDL", "EUR": "EUR", "JPY": "JPY"}
# What people write in any language, and CLDR does not have.
_OTHER_NAMES = {
    "USD": "$ us$", "GBP": "£", "EUR": "€", "JPY": "¥ yen", "CHF": "franken",
    "length-mile": "mph", "length-kilometer": "kph kmh",
    "mass-microgram": "mcg µg ug", "mass-pound": "lbs",
    "mass-tonne": "ton tons", "concentr-percent": "％ pct", "temperature-celsius": "celsius ºc",
    "temperature-fahrenheit": "fahrenheit", "duration-hour": "h hrs",
    "duration-minute": "min mins", "duration-second": "secs",
    "duration-millisecond": "ms",
}  # fmt: skip
_OTHER_SCALES = {"k": 10**3, "m": 10**6, "mn": 10**6, "mln": 10**6, "b": 10**9, "bn": 10**9}
_ALSO_WORDS = frozenset({"in", "a", "an", "o", "b", "po", "pi", "to", "mi", "w", "v"})
_COUNTS = (1, 2, 5, 21, 100)  # between them, they take every plural form
_INFLECTED_FROM = 4  # letters


@dataclass(frozen=True)
class Names(Generic[T]):
    """Names, which may be inflected, and the things that each can mean."""

    meanings: dict[str, frozenset[T]]

    @staticmethod
    def of(entries: Iterable[tuple[str, T]]) -> "Names[T]":
        meanings = defaultdict(set)
        for name, meaning in entries:
            if name := plain(name).lower().strip(" ."):
                meanings[name].add(meaning)
        names = sorted(meanings, key=len, reverse=True)
        return Names({name: frozenset(meanings[name]) for name in names})

    @cached_property
    def pattern(self) -> regex.Pattern[str]:
        """A group for each name, in their order."""
        return regex.compile("|".join(map(_name_pattern, self.meanings)) or "(?!)")

    def at(self, text: str, start: int) -> tuple[frozenset[T], int]:
        """The meanings of the name that starts there, if any does, and where it ends."""
        if not (match := self.pattern.match(text, start)):
            return frozenset(), start
        return list(self.meanings.values())[(match.lastindex or 1) - 1], match.end()

    def mentioned(self, meanings: frozenset[T], text: str) -> bool:
        """Also within a compound."""
        return any(
            stem(name) in text if len(name) > 3 else _has_symbol(name, text)
            for name, means in self.meanings.items()
            if means & meanings
        )


@dataclass(frozen=True)
class Conventions:
    decimal: str  # empty if the language is unknown
    group: str
    scales: Names[int]  # million, Mrd., 万
    units: Names[str]
    numerals: dict[tuple[str, ...], int]  # from 2 to 100, and 1000, as words
    months: dict[str, int]


@cache
def conventions(tag: str) -> Conventions:
    from babel import Locale, UnknownLocaleError
    from babel.numbers import get_decimal_symbol, get_group_symbol

    language = language_of(tag) or tag
    english = Locale("en")  # its symbols are international
    units = [*_unit_names(english, ["short"]), *_other_unit_names()]
    for name in (tag.replace("-", "_"), language):
        with suppress(UnknownLocaleError, ValueError):
            locale = Locale.parse(name)
            break
    else:
        return Conventions("", "", Names.of([]), Names.of(units), {}, {})
    for each in (locale, Locale("en", "GB")) if language == "en" else (locale,):
        units += [*_unit_names(each, ["long", "short"]), *_currency_names(each)]
    return Conventions(
        get_decimal_symbol(locale),
        plain(get_group_symbol(locale)),
        Names.of([*_scale_names(locale), *_OTHER_SCALES.items()]),
        Names.of(units),
        {
            tuple(WORD.findall(without_one(word))): number
            for number in (*range(2, 101), 1000)
            for word in spellings(number, language, ordinal=False)
        },
        {
            stem(plain(name).lower().rstrip(".")): number
            for width in ("wide", "abbreviated")
            for number, name in locale.months["format"][width].items()
        },
    )


@lru_cache(maxsize=4096)
def spellings(number: int, language: str, ordinal: bool = True) -> frozenset[str]:
    """The number in words, in each gender and case. Empty if the language is unknown."""
    from unicode_rbnf import FormatPurpose
    from unicode_rbnf.engine import RbnfError

    words: set[str] = set()
    if speller := _speller(language):
        for purpose in (FormatPurpose.CARDINAL, FormatPurpose.ORDINAL)[: 1 + ordinal]:
            with suppress(RbnfError, ValueError):  # the language has no rules for the purpose
                words.update(speller.format_number(number, purpose).text_by_ruleset.values())
    return frozenset(plain(word).lower() for word in words if WORD.match(word))


def without_one(numeral: str) -> str:
    """English puts `a` for the `one` of `one hundred`, and German leaves out its `ein`."""
    return regex.sub(r"^(?:one |ein)(?=hund|t[ha])", "", numeral)


def stem(word: str) -> str:
    return word[: max(_INFLECTED_FROM, len(word) - 2)]


@cache
def _speller(language: str) -> "RbnfEngine | None":
    from unicode_rbnf import RbnfEngine

    language = "no" if language == "nb" else language
    known = language in RbnfEngine.get_supported_languages()
    return RbnfEngine.for_language(language) if known else None


def _name_pattern(name: str) -> str:
    ending = r"\p{L}{0,3}" if len(name) >= _INFLECTED_FROM else ""
    spaced = regex.escape(name, literal_spaces=True).replace("°", "° ?")
    return f"({spaced}){ending}" + (
        r"(?![\p{Latin}\p{Cyrillic}\p{Greek}])" if _is_spaced(name) else ""
    )


def _is_spaced(name: str) -> bool:
    return name[-1].isalpha() and not regex.match(rf"{UNSPACED}|\p{{Hangul}}", name[-1])


def _has_symbol(name: str, text: str) -> bool:
    return name in (WORD.findall(text) if name.isalpha() and _is_spaced(name) else text)


def _unit_names(
    locale: "Locale", lengths: list[Literal["long", "short"]]
) -> Iterator[tuple[str, str]]:
    from babel.units import format_unit

    for kind, names in _MEASURES.items():
        for unit in (f"{kind}-{name}" for name in names.split()):
            for length in (each for each in lengths if kind != "duration" or each == "long"):
                for count in _COUNTS:
                    written = format_unit(count, unit, length, locale=locale)
                    name = _without_count(written.replace(str(count), ""))
                    if name.lower() not in _ALSO_WORDS:
                        yield name, unit


def _other_unit_names() -> Iterator[tuple[str, str]]:
    yield from ((code, code) for code in _CURRENCIES)
    yield from ((name, unit) for unit, names in _OTHER_NAMES.items() for name in names.split())


def _currency_names(locale: "Locale") -> Iterator[tuple[str, str]]:
    from babel.numbers import get_currency_name

    for code, namesake in _CURRENCIES.items():
        for count in _COUNTS:
            name, other = (get_currency_name(each, count, locale) for each in (code, namesake))
            shared = set(regex.findall(r"\w{3,}", name)) & set(regex.findall(r"\w{3,}", other))
            yield from ((each, code) for each in (name, *shared))


def _scale_names(locale: "Locale") -> Iterator[tuple[str, int]]:
    for length in ("long", "short"):
        for patterns in locale.compact_decimal_formats[length].values():
            for size, pattern in patterns.items():
                if zeros := pattern.pattern.count("0"):
                    name = pattern.pattern.replace("0", "").replace("'", "")
                    yield _without_count(name), int(size) // 10 ** (zeros - 1)


def _without_count(name: str) -> str:
    """Romanian puts `de` between some counts and their nouns."""
    return plain(name).strip().removeprefix("de ")
