"""How programs write placeholders, tags and addresses: the notations that no prose uses.

Every repetition in the patterns is bounded or stops at the next opener, so scanning is linear.
"""

import regex

# A character of a script that puts no spaces between words.
UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}ー\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}]"
# On a flag, `\X` counts back through all the flags before it.
GRAPHEME = r"(?:\p{Regional_Indicator}{1,2}|\X)"

_FIELD = r"(?:\d{1,4}|\*(?:\d{1,2}\$)?)"
_SIZE = rf"{_FIELD}?(?:\.{_FIELD}?)?"
_CONVERSION = r"(?:(?:hh|ll|[hlLqjzt])[diouxXeEfFgGaAcsn]|[A-Za-z@]|<PRI\w{2,12}>)"
# These start like `%s` and `%d`, which a word may follow unspaced, as in `%sclick here%s`.
_LIKE_DIRECTIVES = "date|description|directory|domain|server|site|size|source|status|subject"
_NAMED_PERCENT = rf"""
    %%[A-Za-z]\w{{2,80}}+%%
  | %(?:\d{{1,2}}\$)?\#@\w{{1,80}}+@                     # Apple's plural variables
  | %[A-Za-z_][A-Za-z\d_.-]{{1,80}}+(?<![.-])%(?![\w(%@])  # Symfony, Windows
  | %[A-Z][A-Z_\d]{{2,80}}+(?:%(?![\w(]))?
  | (?<!\d\s?)%(?!(?:hh|ll)[diouxn])                   # Drupal
    (?:[abce-rt-z][a-z]{{2}}|{_LIKE_DIRECTIVES}|[sd][a-z]{{2,20}}+_[a-z])[a-z\d_]{{0,80}}+
"""
_PRINTF = rf"""
    {_NAMED_PERCENT}
  | %% | %\((?:[^()%\n]|\([^()%\n]{{0,80}}\)){{0,80}}\)(?:[-+\#0]{{0,5}}{_SIZE}{_CONVERSION})?
  | %<\w{{1,80}}>[-+\#0]{{0,5}}{_SIZE}[a-z]            # Ruby
  | %L\d{{1,2}}                                        # Qt, localised
  | (?!(?<=\d\s?)%[-']?(?![sd])\p{{L}})                # 50%off, 100%-ig
    %(?:\d{{1,2}}\$)?[-+\#0']{{0,5}}{_SIZE}{_CONVERSION}
  | (?<!\d\s?)%\ {_SIZE}[dif](?![\w'’])                # the space flag, but not "50% of"
  | %\d{{1,2}}                                         # Qt
"""
ICU_HEAD = r"\{\s*[\w.]{1,80}\s*,\s*(?:plural|selectordinal|select)\s*,"
_BRACED = r"\{[^{}]*+\}"
for _ in range(7):  # up to four ICU messages within each other
    _BRACED = rf"\{{(?:[^{{}}]++|{_BRACED})*+\}}"
_BRACES = rf"""
    (?={ICU_HEAD}){_BRACED}
  | [$%\#]?\{{(?:[^{{}}\n]++|\{{(?:[^{{}}\n]++|\{{[^{{}}\n]*+\}})*+\}})*+\}}
"""
_ARGUMENTS = r"\((?:[^()\n]|\([^()\n]{0,80}+\)){1,200}+\)"
_VARIABLE = rf"""
    \$t{_ARGUMENTS}                                    # i18next
  | \$[A-Za-z_]\w{{0,80}}+\$(?![\w{{])                  # Chrome
  | (?<![\w$])\$(?:[A-Za-z_]\w*+(?:(?:->|\.)[a-z_]\w*+|\[['"]\w++['"]\])*+ | \([\w.]++\))
  | \\(?=\([A-Za-z_][\w.]*+[()]){_ARGUMENTS}           # Swift
  | <%(?:[^<%\n]|%(?!>))*+%>                           # ERB, JSP
  | \*\|[\w:]++\|\*                                    # Mailchimp
  | \[X\d{{1,7}}X\]                                      # Weblate's stand-in for a placeholder
"""
_PLACEHOLDER = rf"{_BRACES} | {_PRINTF} | {_VARIABLE}"
_ENTITY = r"&(?:[A-Za-z][A-Za-z\d]{1,31}|\#\d{1,7}|\#[xX][\da-fA-F]{1,6});"
_TAG = r"""
    </?(?:[A-Za-z][\w:.-]*+|\d{1,3})\s*+/?>
  | <[A-Za-z][\w:.-]*+\s                                # with attributes, unlike "x <y and z> 3"
    (?=[^<>,]*?(?:\w=\S|=\s*+\\?["']|%[\w(@<]|\{)
      | (?<=<(?:input|option|button|details|video|audio)\s))
    (?:=\s*+\\?"[^"<]*+"|=\s*+\\?'[^'<]*+'|\{[^<>{}]*+\}|(?!,\s)[^<>])*+>
  | <[!?][^<>]*+>
"""
_PHRASE_NAME = r"(?:\d{1,4}|[biu^_]{1,4})"
_PHRASE_TAG = rf"\{{{_PHRASE_NAME}> | <{_PHRASE_NAME}\}}"
# BBCode and WordPress's shortcodes. Any other word in square brackets is prose, as "[sic]" is.
_SQUARE_TAG = r"""
    \[(?:/[A-Za-z][\w-]*+ | [biu] | url | img | code | quote | center | list)\]
  | \[[A-Za-z][\w-]*+(?:\ [A-Za-z][\w-]*+)?=[^\s\[\]][^\[\]\n]*+\](?<!\[[A-Za-z]=[\d.,]+\])
  | \[(?P<name>[A-Za-z][\w-]*+)\](?=.{1,300}?\[/(?P=name)\])
"""
# The title in :ref:`title <target>` and in `title <address>`_ is prose.
_ROLE = r"(?<![\w:]):[a-z][\w-]{0,30}+(?::[a-z][\w-]{0,30}+)?:"
_TITLE, _TARGET = r"[^`<>]{1,200}+(?<=\ )", r"<[^`<>\n]{1,500}+>`"
_RST_TAG = rf"""
    {_ROLE}`(?={_TITLE}{_TARGET}) | (?<![\w`])`(?={_TITLE}{_TARGET}_)
  | \ {_TARGET}_{{0,2}}+(?![A-Za-z\d%{{$<-])
"""
# Symfony and Laravel start each plural form with its range of numbers.
_BOUND = r"(?:[-+]?(?:\d{1,9}|Inf)|\*)"
_RANGE = rf"(?:\{{\d[\d,\ ]{{0,40}}+\}}|[\[\]]{_BOUND},\ ?{_BOUND}[\[\]])"
_SEPARATOR = rf"\|\ ?{_RANGE}(?=\ ) | \A{_RANGE}(?=\ [^|]*+\|\ ?{_RANGE}\ )"
# Closing punctuation belongs to the sentence. So does Chinese or Korean that follows unspaced.
_URL_PART = rf"""(?!\{{/)(?:{_PLACEHOLDER} | {_ENTITY} | \([^\s()<>]*+\) | \[[^\s\[\]<>]*+\]
  | (?!{UNSPACED}|\p{{Hangul}})[\w/=&%\#@+~$-])"""
_HOST = r"[\p{Latin}\d-]{1,63}+"
_ADDRESS = rf"""
    (?<![A-Za-z\d])(?:[A-Za-z][A-Za-z\d+]{{1,15}}://|www\.|mailto:)(?:[.,;:!?'*|]*+{_URL_PART})++
  | (?:(?<![\p{{Latin}}\d_])[\p{{Latin}}\d_][\p{{Latin}}\d_.+-]{{0,63}}+)?@{_HOST}(?:\.{_HOST})++
"""
_LINK_END = r"\]\((?:[^\s()\[\]]|\([^\s()]*+\))++\)"
MARKUP = regex.compile(
    rf"""
    (?P<address>{_ADDRESS} | <(?:{_ADDRESS})>)
  | (?P<separator>{_SEPARATOR})
  | (?P<tag>{_TAG} | \{{/\w++\}} | !?\[(?=[^\[\]\n]++{_LINK_END}) | {_LINK_END}
      | {_PHRASE_TAG} | {_SQUARE_TAG} | {_RST_TAG})
  | (?P<placeholder>{_PLACEHOLDER} | [{{}}])
  | (?P<code>{_ENTITY}
      | (?:{_ROLE})?(?<![\w`])(?P<ticks>`{{1,3}}+)[^`\n]{{1,200}}+(?P=ticks)(?![\w`])
      | \b[A-Z]:(?:\\[\w.$~-]*[\w$~])++ | \\[nrt] | \\u[\da-fA-F]{{4}})
    """,
    regex.VERBOSE,
)
# Most sentences have none of this, and are spared the pattern above.
SIGN_OF_MARKUP = regex.compile(r"[%{}<$\\&`@\[\]|]|://|www\.|mailto:")
UNNUMBERED = regex.compile(
    rf"""(?:^%[\w.-]{{2,}}+%$ | %%)(*SKIP)(*FAIL)
      | %[-+\#0'\ ]{{0,5}}{_SIZE}[A-Za-z@<] | \{{(?:[!:][^{{}}]*+)?\}} | ^[{{}}]$""",
    regex.VERBOSE,
)
