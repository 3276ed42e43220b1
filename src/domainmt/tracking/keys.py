"""Keys that MLflow takes. It allows few characters, and a label or a keyword may hold any."""

import re
from collections import Counter
from collections.abc import Mapping
from typing import TypeVar

from domainmt.storage import digest_of

Value = TypeVar("Value")

_LONGEST = 240  # MLflow's limit, less the room for a digest


def valid_key(name: str) -> str:
    name = re.sub(r"[^\w .-]", "_", name.replace("@", "."))
    return name if len(name) <= _LONGEST else f"{name[: _LONGEST - 50]}_{name[-49:]}"


def with_valid_keys(values: Mapping[str, Value]) -> dict[str, Value]:
    """Names that would come out alike, as Hindi words do without their vowels, get a digest."""
    keys = {name: valid_key(name) for name in values}
    uses = Counter(keys.values())
    return {
        key if uses[key] == 1 or key == name else f"{key}-{digest_of(name)[:8]}": values[name]
        for name, key in keys.items()
    }
