"""Numbers and their units, each read by the conventions of its own language."""

from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal
from functools import lru_cache

import regex

from domainmt.text.checks.conventions import Conventions, conventions, spellings, stem, without_one
from domainmt.text.checks.lexicon import WORD, Wording
from domainmt.text.markup import UNSPACED

_NUMBER = regex.compile(r"\d{1,3}(?: \d{3}(?!\d))++(?:[.,]\d++)?|\d++(?:[.,'٫٬]\d++)*+")
_FULL_HOUR = regex.compile(r"(?<=\d[:h])00(?!\d)")
_DIGITS = regex.compile(r"\d++")
_DATE_OR_TIME = regex.compile(r"\d\d?\.(?:[0-5]\d(?!\.?\d)|\d\d?\.(?:\d{4}|\d\d)?(?![\d.]))")
_HALF_OF_DAY = regex.compile(
    r"(?:[:.]\d\d)?(?:,? ?(?:[-–,]|to|and|or) ?\d\d?(?:[:.]\d\d)?){0,5} ?([ap])\.? ?m\b"
)
_CLOCK = regex.compile(r"[:h]\d\d(?!\d)|(?:\.\d\d)? ?(?:uhr|h|heures|uur)\b|[時时点시]")
# The 1990s are the 90s, and 2013/2014 is 2013/14.
_SHORTENED_YEAR = regex.compile(r"(?:19|20)\d\d(?:'?s\b|er)|(?<=\d{4}[-–/])\d{4}(?![\d.,]\d)")
_CENTURY = regex.compile(r"(?r)\b(\d\d)\d\d[-–/]")
_GAP = regex.compile(r"\.? ?-?(?:de |d'|of )?")
_PER = regex.compile(r" ?/ ?")
_SIGN_BEFORE = regex.compile(r"(?r)(?:[$£€¥%]|\b(?:usd|eur|gbp|chf|ron|jpy)) ?")
_MINUS = regex.compile(r"(?r)(?<=^|[\s(])(?<!\d\W{0,3})(?:[-−–]|(?:minus|moins|menos) )")
_LONGEST_NUMERAL = 4  # words: quatre-vingt-dix-neuf
_SPELLED_UP_TO = 10**12
_MOST_DIGITS = 28  # more is a serial number, and more than a Decimal holds


@dataclass(frozen=True)
class _Quantity:
    values: frozenset[Decimal | str]  # every fair reading. A string is a version or the like.
    parts: frozenset[Decimal] = frozenset()  # of a date or a time, which may be written apart
    units: frozenset[str] = frozenset()  # all that its unit can mean
    per: frozenset[str] = frozenset()  # the `kg` of `mg/kg`
    optional: bool = False  # a translator may fairly reword it, as with `CO2` or "the two"
    negative: bool = False


def changes_number(source: Wording, translation: Wording) -> bool:
    lost, added = _missing(source, translation), _missing(translation, source)
    return (
        bool(lost and added)
        or any(_must_show(each, translation) for each in lost)
        or any(_must_show(each, source) for each in added)
        or any(_changes_sign(*pair) for pair in _counterparts(source, translation))
    )


def changes_unit(source: Wording, translation: Wording) -> bool:
    names = conventions(translation.tag).units
    for each, others in _counterparts(source, translation):
        if not each.units or any(_agree(each, other) for other in others):
            continue
        if all(other.units for other in others):
            return True
        # A span of time is freely reworded, and a language without a list may inflect beyond us.
        kept = any(unit.startswith(("duration", "clock")) for unit in each.units)
        if translation.listed and not (
            kept or names.mentioned(each.units, translation.text.lower())
        ):
            return True
    return False


def with_local_thousands(source: str, translation: str, src: str, tgt: str) -> str:
    """Numbers with thousands get the target's separators: a copied `1,024` is about 1 in German."""
    if not _DIGITS.search(source):
        return translation
    ours, theirs = conventions(src), conventions(tgt)
    if not (ours.group and theirs.group):
        return translation
    group, decimal = regex.escape(ours.group), regex.escape(ours.decimal)
    # Four groups may be an IP address.
    grouped = regex.compile(rf"[1-9]\d{{0,2}}(?:{group}\d{{3}}){{1,2}}(?:{decimal}\d+)?")
    local: dict[str, str] = {}
    for number in filter(grouped.fullmatch, _NUMBER.findall(source)):
        spaced, wanted = (
            number.translate({ord(ours.group): mark, ord(ours.decimal): theirs.decimal})
            for mark in (" ", theirs.group.replace(" ", "\u00a0"))
        )
        local |= {number: wanted, spaced: wanted}
    return _NUMBER.sub(lambda found: local.get(found[0], found[0]), translation)


def _changes_sign(quantity: _Quantity, others: list[_Quantity]) -> bool:
    return all(quantity.negative != other.negative for other in others)


def _agree(first: _Quantity, second: _Quantity) -> bool:
    rates_differ = first.per and second.per and not first.per & second.per
    return bool(first.units & second.units) and not rates_differ


def _counterparts(
    source: Wording, translation: Wording
) -> Iterator[tuple[_Quantity, list[_Quantity]]]:
    for each in _quantities(source):
        if others := [other for other in _quantities(translation) if each.values & other.values]:
            yield each, others


def _missing(first: Wording, second: Wording) -> list[_Quantity]:
    """The quantities of the first that the second has in no form."""
    present = {value for each in _quantities(second) for value in each.values | each.parts}

    def has(value: Decimal | str) -> bool:
        return value in present or _is_spelled(value, second)

    return [
        each
        for each in _quantities(first)
        if not (any(map(has, each.values)) or (each.parts and all(map(has, each.parts))))
    ]


def _must_show(quantity: _Quantity, other: Wording) -> bool:
    """Without a word list we miss inflected number words, so a small number may be one."""
    small = any(isinstance(v, Decimal) and v <= 100 and v == int(v) for v in quantity.values)
    return not quantity.optional and (bool(other.listed) or not small)


def _is_spelled(value: Decimal | str, wording: Wording) -> bool:
    """Also as an ordinal, as a month, or at the start of a compound."""
    if isinstance(value, str) or value != int(value) or value > _SPELLED_UP_TO:
        return False
    months = conventions(wording.tag).months
    names = [*spellings(int(value), wording.language), *(m for m in months if months[m] == value)]
    text = f" {' '.join(wording.words).lower()} "
    for name in names:
        words = without_one(" ".join(WORD.findall(name)))
        if words and f" {words if ' ' in words or len(words) > 9 else stem(words)}" in text:
            return True
    return False


@lru_cache(maxsize=256)
def _quantities(wording: Wording) -> list[_Quantity]:
    rules, text = conventions(wording.tag), wording.text.lower()
    numbers = (each for each in _NUMBER.finditer(text) if not _FULL_HOUR.match(text, each.start()))
    return [*(_in_digits(each, rules) for each in numbers), *_in_words(text, rules)]


def _in_digits(match: regex.Match[str], rules: Conventions) -> _Quantity:
    text, (start, end) = match.string, match.span()
    groups = _DIGITS.findall(match[0])
    values = _readings(match[0], rules) if len(match[0]) <= _MOST_DIGITS else set()
    is_compound = " " in match[0] or _DATE_OR_TIME.match(text, start)
    parts = {Decimal(group) for group in groups if int(group[:9])} if is_compound else set()
    units: frozenset[str] = frozenset()
    first = Decimal(groups[0])
    if first <= 12 and (half := _HALF_OF_DAY.match(text, start + len(groups[0]))):
        hour = first % 12 + 12 * (half[1] == "p")
        values, units = values | {hour}, frozenset({f"clock-{half[1]}m"})
    elif 12 < first <= 24 and _CLOCK.match(text, start + len(groups[0])):
        values, units = values | {first - 12}, frozenset({"clock-pm", "duration-hour"})
    elif _SHORTENED_YEAR.match(text, start):
        values.add(first % 100)
    elif century := _CENTURY.match(text, endpos=start):
        values.add(first + 100 * int(century[1]))
    if sign := _SIGN_BEFORE.match(text, endpos=start):
        units = rules.units.at(text, sign.start())[0]
    quantity = _with_measure(values, text, end, rules)
    return _Quantity(
        quantity.values or frozenset({".".join(groups)}),
        frozenset(parts),
        units | quantity.units,
        quantity.per,
        optional=end - start == 1 and text[start - 1 : start].encode().isalpha(),
        negative=bool(_MINUS.match(text, endpos=start)),
    )


def _readings(written: str, rules: Conventions) -> set[Decimal]:
    """By the language's own convention if that fits, or else by any other."""
    written = written.replace("٫", rules.decimal or ".")
    written = regex.sub(r"[ '٬]", "", written)
    found = {}
    for decimal, group in (".,", ",."):
        grouped = rf"[^\D0]\d{{0,2}}(?:(?:\{group}\d\d)*\{group}\d{{3}})+"  # also India's 1,00,000
        if regex.fullmatch(rf"(?:{grouped}|\d+)(?:\{decimal}\d+)?", written):
            found[decimal] = Decimal(written.replace(group, "").replace(decimal, "."))
    # Where thousands are set off by spaces, a full stop is no less likely to mark decimals.
    if rules.decimal in found and not (rules.group == " " and rules.decimal not in written):
        return {found[rules.decimal]}
    return set(found.values())


def _in_words(text: str, rules: Conventions) -> Iterator[_Quantity]:
    words = list(WORD.finditer(text))
    spelled = [word[0] for word in words]
    index = 0
    while index < len(words):
        for size in range(min(_LONGEST_NUMERAL, len(words) - index), 0, -1):
            if number := rules.numerals.get(tuple(spelled[index : index + size])):
                end = words[index + size - 1].end()
                found = _with_measure({Decimal(number)}, text, end, rules)
                # Chinese numerals are also parts of everyday words.
                if found.units or not regex.match(UNSPACED, spelled[index]):
                    # `hundred` may be the end of a longer numeral.
                    optional = not (found.units and 2 < number < 100)
                    yield _Quantity(found.values, units=found.units, optional=optional)
                break
        index += size


def _with_measure(values: set[Decimal], text: str, end: int, rules: Conventions) -> _Quantity:
    """With the scale and the unit that follow a number which ends at `end`."""
    start = _skip(_GAP, text, end)
    scales, after = rules.scales.at(text, start)
    scaled = {value * scale for value in values for scale in scales}
    if scales and after - start > 1:
        values, start = scaled, _skip(_GAP, text, after)
    elif scales:  # `5m` may be metres or millions
        values = values | scaled
    units, after = rules.units.at(text, start)
    per = rules.units.at(text, _skip(_PER, text, after))[0] if units else frozenset()
    return _Quantity(frozenset(values), units=units, per=per)


def _skip(pattern: regex.Pattern[str], text: str, start: int) -> int:
    match = pattern.match(text, start)
    return match.end() if match else start
