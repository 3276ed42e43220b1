"""The name of a pipeline run: when it ran, or DVC's name for it, and what it changed."""

import os
import time

from ruamel.yaml import YAML, YAMLError

from domainmt.pipeline.params import Params
from domainmt.pipeline.paths import PARAMS
from domainmt.tracking.provenance import git
from domainmt.tracking.runs import flatten

_MOST_CHANGES = 3


def run_name(params: Params) -> str:
    """Such as `brave-ants cluster.k=8`. The changes are those since the last commit."""
    committed, current = (
        _values(git("show", f"HEAD:./{PARAMS}")),
        _values(PARAMS.read_text("utf-8")),
    )
    changes = [
        f"{name}={str(value)[:40]}"
        for name, value in current.items()
        if committed and committed.get(name) != value
    ]
    if len(changes) > _MOST_CHANGES:
        changes[_MOST_CHANGES:] = [f"and {len(changes) - _MOST_CHANGES} more"]
    label = os.environ.get("DVC_EXP_NAME", "")[:80] or time.strftime("%m-%d %H:%M:%S")
    return " ".join([label, *(changes or [f"k={params.cluster.k}"])])[:250]


def _values(text: str) -> dict[str, object]:
    try:
        tree = YAML(typ="safe").load(text)
    except YAMLError:
        return {}
    return dict(flatten(tree)) if isinstance(tree, dict) else {}
