"""Words that only look like code: identifiers, file names, options, and bare placeholders.

They are masked as markup is, but prose may look the same. So a translation may gain one, and a
translator may translate or drop one.
"""

from collections.abc import Iterator, Sequence

import regex

from domainmt.text.markup import Span, blank_out, span_of

# In the outline of a text, a placeholder may be part of a word (`%s.txt`), and a tag ends one.
_VALUE, _TAG = "\ufffc", "\t"
_VALUES = regex.compile(rf"[^{_VALUE}{_TAG}]++")

_LETTER = rf"[\p{{Latin}}\d{_VALUE}]"
_W = rf"[\p{{Latin}}\d_{_VALUE}]"
_NAME = r"[A-Za-z_][A-Za-z\d_]*+"
_AFTER_SPACE = r"""(?<![^\s(\["'“‘„«*|/=\p{Han}\p{Hiragana}\p{Katakana}，：])"""

_BARE_PLACEHOLDER = rf"""
    {_AFTER_SPACE}(?:
        :{_NAME}(?::(?!\ ))?                           # Laravel, and emoji by name
      | (?:@:?|\#(?!\w\b)){_NAME}(?:[.-]{_NAME})*+[@\#]?  # Drupal, Vue, mentions, hashtags
      | ![a-z]{_NAME} | \|{_NAME}\|(?!\w) | [\\^]\d\b)
  | \[\[{_W}[\w.:-]*+\]\] | <<{_NAME}>>
  | \[(?:[A-Z]{{4,40}}+ | [A-Za-z\d]++(?:[_.:][\w-]++)++(?<=[A-Za-z].{{0,40}}) | [a-z]++[A-Z]\w++)\]
"""
_DATE_FIELD = r"(?:yy(?:yy)?|YY(?:YY)?|[MdDEL]{1,4}|[Hhms]{1,2}|SSS|zzz)"
_DATE_PATTERN = rf"""
    (?<![\w'’])(?=[\w\ ,./:-]{{0,12}}?(?:yy|YY|MMM|ddd|EEE|[Hh]:mm|mm:ss|MM[./-][dD]|[dD][./-]MM))
    (?:{_DATE_FIELD}(?:(?:[,.]?\ |[./:-]|'?T'?)?{_DATE_FIELD}){{1,12}}(?:(?<=mm|ss)\ (?:[aAZ]|tt))?
      | yyyy | YYYY | MMMM? | dddd? | EEEE?)
    (?![\w'’])(?<!\b(?:[Mm]{{2,60}}|E{{5,60}}))
  | (?<!\w)MMMM(?!\w)
"""
_OPTION = rf"""
    {_AFTER_SPACE}(?:--(?!(?:and|but|the|or|so)\b)[a-z][A-Za-z\d]++(?:[-_][A-Za-z\d]++)*+
      | -(?:[b-z]|(?<=\w\ -)[B-HJ-Z]|[b-df-hj-np-tv-xz]{{2,5}}+)(?![\w'’-]))
    (?:={_W}++(?:[./:,-]{_W}++)*+)?
"""
_FILE = rf"[.*]?{_W}++(?:[.+-]{_W}++)*+"
_PATH = rf"""
    {_AFTER_SPACE}(?<![/=])(?:(?:~\w*+|\.\.?)/|/(?={_W}{{3}}|{_W}++/)|\\\\)
    {_FILE}(?:[/\\]{_FILE})*+[/\\]?
  | (?<![\w/.{_VALUE}-])(?=\w++\\[A-Za-z{_VALUE}]|{_VALUE}++(?:\\\w|/[.a-z]\w++[/.]\w|/\.))
    {_W}++(?:[/\\]{_FILE})++
"""
_EXTENSION = r"""
    (?:[a-z][A-Za-z\d_]++|_\w++|[ch]|7z|CSV|DLL|DOCX?|EXE|GIF|INI|JPE?G|PDF|PNG|TXT|XLSX?|XML|ZIP)
    (?![\p{Latin}'’])
"""
_CAMEL_CASE = r"""
    (?:[a-z]{3,}+|is|on|to|as|do|my|db)(?:[A-Z][a-z]|(?<=get|set|to|is|as)[A-Z]{2})[A-Za-z\d]*+
  | (?:[A-Z][a-z]++){3,}+ | [A-Z][A-Za-z]{0,30}(?:Error|Exception)
"""
_IDENTIFIER = rf"""
    (?<![\p{{Latin}}\d_{_VALUE}])(?:
        (?<!{_W}[-/.])(?:{_W}++[-/.]){{0,12}}{_W}++       # a file or a host, but not "d.h."
        (?:(?<={_W}{{2}})|(?=\.\w{{3}}))(?:\.{_EXTENSION})++
      | (?<![.\w)])\*?\.(?:{_EXTENSION}|NET\b)(?:\.{_EXTENSION})*+
      | {_NAME}(?:(?:::|(?<=[a-z])->(?=[a-z_])){_NAME})++ | {_NAME}(?=\(\))
      | (?={_LETTER}*+_)(?=_*+{_LETTER}){_W}++ | (?:{_CAMEL_CASE})(?!{_W})
      | [A-Za-z]{{2,}}+(?==[A-Za-z"{_VALUE}])
    )
    (?:\((?!e?[ns]\))[^()\n]{{0,80}}+\) | =(?:"[^"\n]{{0,80}}+"|{_FILE}))?
"""
_LITERAL = regex.compile(
    rf"""
    (?P<literal>{_BARE_PLACEHOLDER} | {_OPTION} | {_PATH} | {_DATE_PATTERN} | {_IDENTIFIER}
      | && | \|\|++ | \b0x[\da-fA-F]++\b)
  | (?P<separator>[|｜])
    """,
    regex.VERBOSE,
)
_EMPHASIS = regex.compile(
    r"""(?<![\w*~])(?!__[a-z]++__)(\*{1,3}+|_{1,2}+|~~)
    (?=[^\s.,])(?:(?!\1)[^\n]){1,300}+(?<=\S)(\1)(?![\w*~])""",
    regex.VERBOSE,
)
# Chrome and MediaWiki count their arguments from $1. A price is seldom the next in line.
_ARGUMENT = regex.compile(
    r"(?<![\w$])\$([1-9])(?![\w%]|[.,-]\d|\ (?:[mb]illion|trillion|a|an|per|each|bills?|coins?)\b)"
)
# Most sentences have none of this, and are spared the patterns above.
_SIGN_OF_CODE = regex.compile(
    r"""[_/\\|｜@\#$*~=\[<^] | [:!.]\p{L} | (?<!\w)-[\w-] | \p{Ll}\p{Lu} | \(\) | && | -> | 0x
      | yy | YY | MM | ddd | EEE | Error | Exception""",
    regex.VERBOSE,
)


def outline(text: str, markup: Sequence[Span]) -> str:
    """The text without what its markup spells, and with every character in its place."""
    return blank_out(text, markup, _blank)


def _blank(span: Span) -> str:
    is_tag = span.kind in ("open", "close", "separator") or span.text[0] in "<&"
    return _TAG if is_tag else _VALUE


def find_literals(text: str, markup: Sequence[Span]) -> list[Span]:
    """Spans of kind literal and separator, and open and close for emphasis, outside the markup."""
    spans: list[Span] = []
    if _SIGN_OF_CODE.search(text):
        for find in (_find_arguments, _find_emphasis, _find_code):
            spans += find(outline(text, sorted([*markup, *spans])))
    return sorted(spans)


def _find_arguments(text: str) -> Iterator[Span]:
    found = list(_ARGUMENT.finditer(text))
    numbers = {int(match[1]) for match in found}
    for match in found:
        if numbers.issuperset(range(1, int(match[1]))):
            yield span_of(match, "literal")


def _find_emphasis(text: str) -> Iterator[Span]:
    for match in _EMPHASIS.finditer(text):
        yield span_of(match, "open", 1)
        yield span_of(match, "close", 2)


def _find_code(text: str) -> Iterator[Span]:
    for match in _LITERAL.finditer(text):
        for part in _VALUES.finditer(text, *match.span()):
            yield span_of(part, str(match.lastgroup))
