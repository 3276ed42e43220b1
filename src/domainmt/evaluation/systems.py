"""The systems that can be compared. Each is an ensemble; they differ in how rows find an expert."""

import re
from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Literal

from domainmt.errors import InputError, suggest

Encoder = Literal["baseline", "outside"]


@dataclass(frozen=True)
class System:
    parts: Literal["none", "one", "label", "chance", "cluster"]  # what gets an expert
    level: Literal["sentence", "document"] = "sentence"
    encoder: Encoder = "baseline"  # whose vectors are clustered
    k: int | None = None  # in place of the one that the other systems have
    on_baseline: bool = True  # else on the untouched backbone
    paper: bool = False  # the published recipe, whatever the settings say
    memory: bool = False  # the stored pairs steer it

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
    "outside-sentence": System("cluster", "sentence", "outside"),
    "outside-document": System("cluster", "document", "outside"),
}


def system_named(name: str) -> System:
    """One of SYSTEMS, perhaps with endings, as in routed-document-k8-paper."""
    parsed = re.fullmatch(r"(.*?)(?:-k([1-9][0-9]{0,5}))?(-paper)?(-memory)?", name, re.DOTALL)
    assert parsed
    stem, k, paper, memory = parsed.groups()
    system = SYSTEMS.get(stem)
    if (
        system is None
        or (k and system.parts not in ("chance", "cluster"))
        or (paper and system.routing == "none")
    ):
        endings = (
            "random and the clustered systems may end in a k of their own, such as -k8, "
            "and they and oracle in -paper. Any may end in -memory."
        )
        cause = f"there is no system '{name}'"
        raise InputError(cause, f"{suggest(name, SYSTEMS)} Also, {endings}")
    return replace(system, k=int(k) if k else None, paper=bool(paper), memory=bool(memory))


def trained_as(name: str, systems: Collection[str]) -> str:
    """The system whose experts this one has: itself, or the same one without a memory."""
    plain = name.removesuffix("-memory")
    return plain if plain in systems else name
