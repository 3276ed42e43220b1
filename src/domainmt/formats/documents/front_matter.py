"""The settings at the top of a Markdown file, of which only a few values are prose."""

import json
import re
import tomllib

from ruamel.yaml import YAML, YAMLError
from ruamel.yaml.nodes import MappingNode, ScalarNode

from domainmt.formats.documents.phrasebook import Phrasebook

_BLOCK = re.compile(
    r"(?s)\A\s*(?:(---)[ \t]*[\r\n](.*?[\r\n])(?:---|\.\.\.)|\+\+\+[ \t]*[\r\n](.*?[\r\n])\+\+\+)"
    r"[ \t]*(?=[\r\n]|\Z)"
)
_PROSE = "title|subtitle|description|summary|excerpt|abstract|linkTitle|sidebar_label"
_TOML_VALUE = re.compile(
    rf"""(?<![^\r\n])((?:{_PROSE})[ \t]*=[ \t]*)("(?:\\.|[^"\\\n])+"|'[^'\n]+')"""
)
_KEY = re.compile(r"(?<![^\r\n])[\w-]+:")


def rewrite_front_matter(text: str, book: Phrasebook) -> tuple[str, str]:
    """The front matter, translated, and the rest of the file as it is."""
    match = _BLOCK.match(text)
    if not match or (match[1] and not _KEY.search(match[2])):  # then the dashes are rules
        return "", text
    start, end = match.span(2 if match[1] else 3)
    settings = (_yaml if match[1] else _toml)(text[start:end], book)
    return text[:start] + settings + text[end : match.end()], text[match.end() :]


def _yaml(settings: str, book: Phrasebook) -> str:
    try:
        root = YAML(typ="safe", pure=True).compose(settings)
    except (YAMLError, RecursionError):
        return settings  # a template, perhaps
    parts, done = [], 0
    for key, node in root.value if isinstance(root, MappingNode) else ():
        start, end = node.start_mark.index, node.end_mark.index
        is_own = isinstance(node, ScalarNode) and not node.anchor  # an alias is another's value
        if is_own and re.fullmatch(_PROSE, str(key.value)) and node.tag.endswith(":str"):
            old = settings[start:end].rstrip()
            parts += [settings[done:start], _quoted(node.value, book) or old]
            done = start + len(old)
    return "".join(parts) + settings[done:]


def _toml(settings: str, book: Phrasebook) -> str:
    def value(match: re.Match[str]) -> str:
        try:
            return match[1] + (_quoted(tomllib.loads(f"v={match[2]}")["v"], book) or match[2])
        except tomllib.TOMLDecodeError:
            return match[0]

    return _TOML_VALUE.sub(value, settings)


def _quoted(value: str, book: Phrasebook) -> str | None:
    """The translation, if it differs. A string of JSON is also one of YAML and of TOML."""
    text = book.text(value)
    return None if text == value else json.dumps(text, ensure_ascii=False)
