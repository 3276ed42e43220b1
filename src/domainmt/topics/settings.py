"""The settings of the topic model."""

from dataclasses import dataclass, field
from typing import Literal


@dataclass(frozen=True)
class TopicSettings:
    """docs/params.md explains each setting."""

    k: int = field(default=50, metadata={"ge": 2})
    dimensions: int = field(default=300, metadata={"ge": 2})
    hidden: int = field(default=800, metadata={"ge": 1})
    start: Literal["text", "backbone", "random"] = "text"
    passage: int = field(default=256, metadata={"ge": 8})  # subwords
    min_passages: int = field(default=3, metadata={"ge": 1})
    stop_words: int = field(default=100, metadata={"ge": 0})
    epochs: int = field(default=100, metadata={"ge": 1})
    batch: int = field(default=256, metadata={"ge": 1})  # passages
    rate: float = field(default=2e-3, metadata={"gt": 0})
    patience: int = field(default=5, metadata={"ge": 1})  # epochs without a gain
    seed: int = field(default=0, metadata={"ge": 0})
