"""Putting a segment's real inline elements back in place of the neutral tags."""

import re
from collections.abc import Callable
from dataclasses import replace

from domainmt.formats.xml.inline import Code, Content, as_text, neutral_tags
from domainmt.text.segment import Translation

_TAG = re.compile(r"(</?[gx]\d+/?>)")


def text_of(content: Content) -> str:
    return as_text(content, neutral_tags(content))


def restore(translation: Translation, source: Content, escape: Callable[[str], str]) -> Translation:
    """The translation as XML, with each code of the source once and well nested."""
    tags = neutral_tags(source)
    codes = {tag: code for code, tag in tags.items()}
    expected = [tags[item] for item in source if isinstance(item, Code)]
    parts = _TAG.split(translation.text)
    found = [part for part in parts if part in codes]
    if sorted(found) != sorted(expected) or not _is_nested(found):
        # A match from a memory may have other codes, and the file must stay well formed.
        parts = [part for part in parts if part not in codes] + expected
        translation = _repaired(translation)
    fixed = [tag for tag in expected if tag.endswith("/>") and _keeps_order(codes[tag])]
    in_order = iter(fixed)
    ordered = [next(in_order) if part in fixed else part for part in parts]
    markup = "".join(codes[part].markup if part in codes else escape(part) for part in ordered)
    return replace(translation if ordered == parts else _repaired(translation), text=markup)


def _repaired(translation: Translation) -> Translation:
    flags = tuple(dict.fromkeys((*translation.flags, "repaired")))
    return replace(translation, repaired=True, flags=flags)


def _is_nested(tags: list[str]) -> bool:
    opened = []
    for tag in tags:
        if tag.startswith("<g"):
            opened.append(tag[1:])
        elif tag.startswith("</") and (not opened or opened.pop() != tag[2:]):
            return False
    return True


def _keeps_order(code: Code) -> bool:
    """Halves of overlapping pairs went out as lone tags, whose order a translator may change."""
    return code.role != "lone" or code.element.get("canReorder", "yes") != "yes"
