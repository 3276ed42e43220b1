"""The branches of ICU messages, such as `{count, plural, one {# file} other {# files}}`."""

from itertools import chain, count

import regex

from domainmt.text.markup import find_markup, gaps
from domainmt.text.notations import ICU_HEAD

_HEAD = regex.compile(ICU_HEAD)
_COUNT = regex.compile(r"\{icu_count(\d*+)\}")
_BRACE = regex.compile(r"[{}]")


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


def _count(branch: str) -> str:
    """A placeholder that the branch does not have already."""
    taken = set(_COUNT.findall(branch))
    free = next(name for name in chain([""], map(str, count())) if name not in taken)
    return f"{{icu_count{free}}}"
