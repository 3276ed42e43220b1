"""Carrying a new version's changes into a YAML file that the user may have changed too."""

from collections.abc import Iterator
from typing import Any

from ruamel.yaml.comments import CommentedMap

_ABSENT = object()


def merge(edited: CommentedMap, old: Any, new: Any, prefix: str = "") -> Iterator[str]:
    """Make in `edited` the changes from `old` to `new`. Gives the keys where the two disagree."""
    place = 0
    for key in dict.fromkeys([*new, *old]):
        theirs, before, after = (tree.get(key, _ABSENT) for tree in (edited, old, new))
        if after in (before, theirs):
            pass
        elif all(isinstance(value, dict) for value in (theirs, before, after)):
            yield from merge(theirs, before, after, f"{prefix}{key}.")
        elif all(isinstance(value, list) for value in (theirs, before, after)):
            if not _merge_items(theirs, before, after):
                yield f"{prefix}{key}"
        elif theirs != before:
            yield f"{prefix}{key}"
        elif after is _ABSENT:
            del edited[key]
        elif theirs is _ABSENT:
            edited.insert(place, key, after)
        else:
            edited[key] = after
        if key in edited:
            place = list(edited).index(key) + 1


def _merge_items(edited: list[Any], old: list[Any], new: list[Any]) -> bool:
    """As sets. It fails if both have replaced an item, since the two would then stand together."""
    lost = [item for item in old if item not in new]
    if any(item not in edited for item in lost) and any(item not in old for item in edited):
        return False
    for item in lost:
        if item in edited:
            edited.remove(item)
    edited.extend([item for item in new if item not in old and item not in edited])
    return True
