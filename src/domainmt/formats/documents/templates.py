"""The code of Jinja, Liquid, Hugo, Handlebars, ERB and PHP, which a page's parser must not see."""

import re
from collections.abc import Callable, Iterator

import regex

from domainmt.formats.documents.passages import Token

# Each stretch stops at the next opener, so that scanning is linear.
_TEMPLATE = regex.compile(
    r"""
    (?<!`)\{%-?\s*(highlight|comment|blocktrans(?:late)?|trans(?=\s*-?%\}))\b
        (?:(?!\{%-?\s*(?:end)?\1\b).)*+\{%-?\s*end\1\s*-?%\}
  | \{\{<\s*highlight\b(?:(?!\{\{<\s*/?highlight).)*+\{\{<\s*/highlight\s*>\}\}
  | \{%(?:(?!\{%|%\})[^`])*+%\} | \{\#\s(?:(?!\{\#|\#\})[^`])*+\#\}
  | \{\{\{?+(?:(?!\{\{|\}\}|\n\s*\n)[^`])*+\}\}\}?
  | <%(?:(?!<%|%>)[^`])*+%> | <\?(?:php\b|=)(?:(?!<\?|\?>)[^`])*+\?>
  | \ufdd0
    """,
    regex.VERBOSE | regex.DOTALL,
)
_VALUE = re.compile(r"<[%?]=|<\?php\s+echo|\{\{(?![#/^<%!>]|-?\s*(?:else|end|if|range|with)\b)")
# Noncharacters, which Unicode reserves for such use inside a program.
_STAND_IN = r"\ufdd0\d+[\ufdd1\ufdd2]"
_KEPT = re.compile(rf"({_STAND_IN}|\b(?:https?://|www\.)[!#-;=?-~]*[A-Za-z\d/=#])")
_SPACE = " \t\r\n\f"


def with_templates_hidden(text: str, rewrite: Callable[[str], str]) -> str:
    stand_ins: dict[str, str] = {}

    def hide(match: regex.Match[str]) -> str:
        end = "\ufdd1" if _VALUE.match(match[0]) else "\ufdd2"
        return stand_ins.setdefault(match[0], f"\ufdd0{len(stand_ins)}{end}")

    result = rewrite(_TEMPLATE.sub(hide, text))
    hidden = {stand_in: code for code, stand_in in stand_ins.items()}
    return re.sub(_STAND_IN, lambda match: hidden.get(match[0], ""), result)


def text_tokens(markup: str, read: Callable[[str], str] = str) -> Iterator[Token]:
    """Text, apart from the space at its ends, its addresses and its hidden code."""
    for number, part in enumerate(_KEPT.split(markup)):
        if number % 2:
            yield Token("break" if part.endswith("\ufdd2") else "word", part)
            continue
        start, end = len(part) - len(part.lstrip(_SPACE)), len(part.rstrip(_SPACE))
        for piece in filter(None, (part[:start], part[start:end], part[max(start, end) :])):
            yield Token("text", piece, read(piece))
