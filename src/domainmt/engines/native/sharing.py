"""The tables with a row for each token, which LoRA experts have in common."""

import threading
from typing import Literal
from weakref import WeakValueDictionary

import numpy as np

from domainmt.models.weights import Weights

_Part = Literal["encoder", "decoder", "output"]

_lock = threading.Lock()
_tables: WeakValueDictionary[int, np.ndarray] = WeakValueDictionary()


def tables(weights: Weights, *parts: _Part) -> list[np.ndarray]:
    """Those of the sides' embeddings, or of the output layer."""
    names = [_name(weights, part) for part in parts]
    read = {name: shared(weights[name]) for name in set(names)}
    return [read[name] for name in names]


def _name(weights: Weights, part: _Part) -> str:
    """A table that is tied to another goes by that one's."""
    if part == "output":
        return "lm_head.weight" if "lm_head.weight" in weights else _name(weights, "decoder")
    names = (
        f"{root}{name}.weight"
        for name in (f"{part}.embed_tokens", "shared")
        for root in ("", "model.")
    )
    return next(filter(weights.__contains__, names), "shared.weight")


def shared(table: np.ndarray) -> np.ndarray:
    """One copy for all open models that have these values."""
    with _lock:
        for known in list(_tables.values()):
            if np.array_equal(known[-1], table[-1]) and np.array_equal(known, table):
                return known
        _tables[id(table)] = table
        return table
