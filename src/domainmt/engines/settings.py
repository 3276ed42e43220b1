"""The settings of decoding."""

from dataclasses import dataclass, field
from typing import Literal

EngineName = Literal["auto", "native", "ctranslate2", "torch"]


@dataclass(frozen=True)
class Decoding:
    beam: int = field(default=5, metadata={"ge": 1, "le": 64})
    length_penalty: float = field(default=1.0, metadata={"ge": 0})
    copy_penalty: float = field(default=1.0, metadata={"gt": 0})
    margin: float = field(default=1.5, metadata={"gt": 0})
    shortlist: bool = True
    engine: EngineName = "auto"
