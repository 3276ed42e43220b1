"""Where work runs."""

import os
from dataclasses import dataclass, field
from typing import Literal


@dataclass(frozen=True)
class Compute:
    """docs/scale.md explains each setting."""

    backend: Literal["local", "ray"] = "local"
    address: str | None = field(default=None, metadata={"pattern": r"^[^/\s]+:\d+$"})
    workers: int | None = field(default=None, metadata={"ge": 1})


def under_torchrun() -> bool:
    return "TORCHELASTIC_RUN_ID" in os.environ
