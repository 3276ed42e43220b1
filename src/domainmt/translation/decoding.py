"""The settings of decoding."""

from dataclasses import dataclass, field
from typing import Literal


@dataclass(frozen=True)
class Decoding:
    beam: int = field(default=5, metadata={"ge": 1, "le": 64})
    length_penalty: float = field(default=1.0, metadata={"ge": 0})
    shortlist: bool = True
    engine: Literal["auto", "ctranslate2", "torch"] = "auto"
