"""The settings of the layer study."""

from dataclasses import dataclass, field
from typing import Literal

Model = Literal["backbone", "first-epoch", "baseline", "outside"]


@dataclass(frozen=True)
class Study:
    """docs/params.md explains each setting."""

    models: tuple[Model, ...] = ()
    sentences: int = field(default=3000, metadata={"ge": 1})
    points: int = field(default=2000, metadata={"ge": 1})
    k: int | None = field(default=None, metadata={"ge": 1})
    method: Literal["paper", "best"] = "paper"
    seed: int = field(default=0, metadata={"ge": 0})
