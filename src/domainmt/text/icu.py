"""The branches of ICU messages, such as `{count, plural, one {# file} other {# files}}`."""

from functools import cache
from itertools import chain, count

import regex

from domainmt.text.languages import language_of, language_tag
from domainmt.text.markup import find_markup, gaps
from domainmt.text.notations import ICU_HEAD

CATEGORIES = ("zero", "one", "two", "few", "many", "other")

_HEAD = regex.compile(ICU_HEAD)
_COUNT = regex.compile(r"\{icu_count(\d*+)\}")
_BRACE = regex.compile(r"[{}]")
_SELECTOR = regex.compile(r"(?r)(=?[\w-]+)\s*\{\Z")


def split_branches(text: str) -> list[str]:
    """The text around the outermost branches, and those branches, by turns."""
    parts, done = [], 0
    for span in find_markup(text) if _HEAD.search(text) else ():
        if not _HEAD.match(span.text):
            continue
        depth = 0
        for brace in _BRACE.finditer(text, span.start, span.end):
            depth += 1 if brace[0] == "{" else -1
            if (brace[0], depth) in (("{", 2), ("}", 1)):
                cut = brace.end() if brace[0] == "{" else brace.start()
                parts.append(text[done:cut])
                done = cut
    return [*parts, text[done:]]


def brace_counts(branch: str) -> str:
    """Write the count, `#`, as a placeholder."""
    parts, done, name = [], 0, _count(branch)
    for start, end in gaps(branch, find_markup(branch)):
        parts += [branch[done:start], branch[start:end].replace("#", name)]
        done = end
    return "".join(parts)


def to_branch(translation: str, branch: str) -> str:
    """The translation of `brace_counts(branch)` in ICU's syntax, where an apostrophe quotes."""
    text = translation.replace(_count(branch), "#")
    return text if "'" in branch else text.replace("'", "’")


def with_categories(text: str, language: str) -> str:
    """Each outermost message, with a copy of `other` for the categories that the language adds."""
    for span in reversed(find_markup(text) if _HEAD.search(text) else ()):
        if (head := _HEAD.match(span.text)) and "select" not in regex.findall(r"\w+", head[0])[1:]:
            wanted = counts_by_category(language, "selectordinal" in head[0])
            text = text[: span.start] + _completed(span.text, wanted) + text[span.end :]
    return text


def _completed(message: str, wanted: dict[str, list[int]]) -> str:
    parts = split_branches(message)
    places = {m[1]: n for n in range(0, len(parts), 2) if (m := _SELECTOR.search(parts[n]))}
    if "other" not in places:
        return message
    other, one = parts[places["other"] + 1], places.get("one")
    # "One file" will not do for a category that also has 0, as in French, or 21, as in Russian.
    is_wider = wanted.get("one", [1]) != [1] and "=1" not in places and "offset" not in parts[0]
    if is_wider and one is not None and not _values(parts[one + 1]) >= _values(other):
        parts[one] = _SELECTOR.sub("=1 {", parts[one])
        places["=1"] = places.pop("one")
    missing = (
        name
        for name, counts in wanted.items()
        if name not in places and any(f"={number}" not in places for number in counts)
    )
    copies, at = "".join(f"{name} {{{other}}} " for name in missing), places["other"]
    parts[at] = _SELECTOR.sub(lambda selector: copies + selector[0], parts[at])
    return "".join(parts)


def _values(branch: str) -> set[str]:
    return {span.text for span in find_markup(brace_counts(branch))}


@cache
def counts_by_category(language: str, is_ordinal: bool = False) -> dict[str, list[int]]:
    """The counts up to 1,000 that choose each category. Empty if the language is unknown."""
    from babel import Locale, UnknownLocaleError

    for name in (language_tag(language).replace("-", "_"), language_of(language)):
        try:
            locale = Locale.parse(name or "")
        except (UnknownLocaleError, ValueError):
            continue
        rule = locale.ordinal_form if is_ordinal else locale.plural_form
        chosen = [rule(number) for number in range(1001)]
        used = [name for name in CATEGORIES if name in {*rule.tags, "other"}]
        return {name: [n for n, its in enumerate(chosen) if its == name] for name in used}
    return {}


def _count(branch: str) -> str:
    """A placeholder that the branch does not have already."""
    taken = set(_COUNT.findall(branch))
    free = next(name for name in chain([""], map(str, count())) if name not in taken)
    return f"{{icu_count{free}}}"
