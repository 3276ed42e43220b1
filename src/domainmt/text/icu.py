"""The branches of ICU messages, such as `{count, plural, one {# file} other {# files}}`."""

import regex

from domainmt.text.markup import ICU_HEAD, find_markup, gaps

_HEAD = regex.compile(ICU_HEAD)
_COUNT = "{icu_count}"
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
    parts, done = [], 0
    for start, end in gaps(branch, find_markup(branch)):
        parts += [branch[done:start], branch[start:end].replace("#", _COUNT)]
        done = end
    return "".join(parts)


def to_branch(translation: str, branch: str) -> str:
    """The translation of `brace_counts(branch)` in ICU's syntax, where an apostrophe quotes."""
    text = translation.replace(_COUNT, "#")
    return text if "'" in branch else text.replace("'", "’")
