"""The systems that can be compared. Each is an ensemble; they differ in how rows find an expert."""

from dataclasses import dataclass
from typing import Literal

SystemName = Literal[
    "backbone", "concat", "concat-cont", "oracle", "random", "routed-sentence", "routed-document"
]


@dataclass(frozen=True)
class System:
    parts: Literal["none", "one", "label", "chance", "cluster"]  # what gets an expert
    level: Literal["sentence", "document"] = "sentence"
    on_baseline: bool = True  # else on the untouched backbone

    @property
    def routing(self) -> Literal["none", "router", "given"]:
        if self.parts == "cluster":
            return "router"
        return "given" if self.parts in ("label", "chance") else "none"


SYSTEMS: dict[str, System] = {
    "backbone": System("none", on_baseline=False),
    "concat": System("none"),
    "concat-cont": System("one"),
    "oracle": System("label"),
    "random": System("chance"),
    "routed-sentence": System("cluster", "sentence"),
    "routed-document": System("cluster", "document"),
}


def system_named(name: str) -> System:
    return SYSTEMS[name]
