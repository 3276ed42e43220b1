"""translate-toolkit, whose package `translate` is hidden by the benchmark of the same name."""

import sys
from importlib import import_module
from pathlib import Path
from types import ModuleType


def storage(name: str) -> ModuleType:
    """The module translate.storage.NAME."""
    here, paths = Path(__file__).resolve().parent, list(sys.path)
    sys.path[:] = [path for path in paths if Path(path).resolve() != here]
    try:
        return import_module(f"translate.storage.{name}")
    finally:
        sys.path[:] = paths
