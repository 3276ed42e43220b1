"""Xcode's string catalogs, which hold every language. A filled string needs review."""

import json
from dataclasses import replace
from functools import partial
from typing import Any

from domainmt.formats.base import Unsuited
from domainmt.formats.resources.json_tree import members, parse_json, rename, set_aside
from domainmt.formats.resources.tree import Dialect, Form, Node, Tree
from domainmt.text.languages import best_match


def _parse(text: str) -> Tree:
    top = members(parse_json(text))
    source, strings = top.get("sourceLanguage"), top.get("strings")
    if not (source and source.value and strings and not (strings.value or strings.is_whole)):
        raise Unsuited("it is not a string catalog: it lacks sourceLanguage or strings")
    languages = {}
    for entry in strings.children:
        for part in entry.children:
            if part.key != "localizations":
                set_aside(part)
            for localization in part.children:
                localization.is_whole = languages[localization.key] = True
                _find_units(text, localization, localization.key == source.value.text)
    return Tree(text, strings, tuple(languages), source.value.text, has_all_languages=True)


def _find_units(text: str, parent: Node, is_source: bool) -> None:
    parent.value = None
    for node in parent.children:
        if node.key == "stringUnit":
            state, value = (members(node).get(name, node).value for name in ("state", "value"))
            is_draft = not state or state.text != "translated"
            if value and state and state.text == "new" and not is_source:
                value = replace(value, text="")  # at most a copy of the source
            node.children, node.value = [], value and replace(value, is_draft=is_draft)
        else:
            node.form = (
                Form(node.key, partial(rename, text, node)) if parent.key == "plural" else None
            )
            _find_units(text, node, is_source)


def _localise(tree: Tree, src: str, tgt: str) -> str:
    """Other languages are left empty, and only show where the new one goes."""
    catalog = json.loads(tree.text)
    is_base = best_match(src, [tree.source_language or ""])
    src = is_base or best_match(src, tree.languages) or src
    for key, entry in catalog["strings"].items():
        found = entry.get("localizations", {}) if isinstance(entry, dict) else None
        if not isinstance(found, dict):
            raise Unsuited(f"it is not a string catalog: the entry {key!r} is malformed")
        source = found.get(src) or ({"stringUnit": {"value": key}} if is_base and key else None)
        is_wanted = entry.get("shouldTranslate", True) and entry.get("extractionState") != "stale"
        blank: dict[str, Any] = {language: {} for language in found}
        if source and is_wanted and (draft := _draft(source, bool(is_base))):
            blank[tgt] = draft
        if blank:
            entry["localizations"] = dict(sorted(blank.items()))
            catalog["strings"][key] = dict(sorted(entry.items()))
    return json.dumps(catalog, ensure_ascii=False, indent=2, separators=(",", " : "))


def _draft(part: Any, is_base: bool) -> Any:
    """A draft in another language, and the phrases of App Shortcuts, give no text."""
    if not isinstance(part, dict):
        return part
    draft = {key: _draft(inner, is_base) for key, inner in part.items() if key != "stringSet"}
    if isinstance(unit := part.get("stringUnit"), dict):
        is_sound = is_base or unit.get("state") == "translated"
        draft["stringUnit"] = {
            "state": "needs_review",
            "value": unit.get("value") if is_sound else "",
        }
    return draft


DIALECT = Dialect(_parse, _localise)
