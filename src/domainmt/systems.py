"""The systems that can be compared. Each is an ensemble; they differ in how rows find an expert."""

import re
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
    """One of SYSTEMS. One that has k parts may end in its own k, as routed-document-k8 does."""
    with_k = re.fullmatch(r"(.+)-k([1-9][0-9]{0,5})", name)
    system = SYSTEMS.get(with_k[1] if with_k else name)
    if system is None or (with_k and system.parts not in ("chance", "cluster")):
        suffix = "random and the clustered systems may end in a k of their own, such as -k8."
        raise InputError(f"there is no system '{name}'", f"{suggest(name, SYSTEMS)} Also, {suffix}")
    return replace(system, k=int(with_k[2])) if with_k else system
