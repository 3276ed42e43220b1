"""The two systems that show what a step of the method gave. They are chosen by dev BLEU."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Literal

from domainmt.evaluation.systems import System, system_named

DevBleu = Mapping[str, float]  # by system


@dataclass(frozen=True)
class Step:
    name: Literal["Fine-tuning", "The memory", "Routing"]
    system: str  # which has taken the step
    rival: str  # which has not, and is otherwise like it


def can_serve(system: System) -> bool:
    """The others must be told each sentence's expert."""
    return system.routing != "given"


def merit(name: str, bleu: float) -> tuple[float, ...]:
    """Of equals, the one that is simpler to serve, and then the longer trained."""
    system = system_named(name)
    simple = system.routing == "none", not system.memory
    return bleu, *simple, system.on_baseline, system.parts == "one"


def best(dev: DevBleu, wanted: Callable[[System], bool]) -> str | None:
    names = [name for name in dev if wanted(system_named(name))]
    return max(names, key=lambda name: merit(name, dev[name]), default=None)


def best_single(dev: DevBleu, memory: bool) -> str | None:
    return best(dev, lambda system: system.routing == "none" and system.memory == memory)


def steps(dev: DevBleu) -> list[Step]:
    """Those that the systems can show, in the order of the method."""
    return [step for step in (_fine_tuning(dev), _memory(dev), routing_step(dev)) if step]


def routing_step(dev: DevBleu, memory: bool | None = None) -> Step | None:
    """Both have the memory or both lack it: if they can, as `memory` or the best system says."""
    if memory is None:
        leader = best(dev, can_serve)
        memory = leader is not None and system_named(leader).memory

    def among(memory: bool) -> Step | None:
        routed = best(dev, lambda system: system.routing == "router" and system.memory == memory)
        single = best_single(dev, memory)
        return Step("Routing", routed, single) if routed and single else None

    return among(memory) or among(not memory)


def _fine_tuning(dev: DevBleu) -> Step | None:
    def among(memory: bool) -> Step | None:
        singles = {name: bleu for name, bleu in dev.items() if system_named(name).routing == "none"}
        tuned = best(singles, lambda system: system.on_baseline and system.memory == memory)
        untuned = best(singles, lambda system: not system.on_baseline and system.memory == memory)
        return Step("Fine-tuning", tuned, untuned) if tuned and untuned else None

    return among(False) or among(True)


def _memory(dev: DevBleu) -> Step | None:
    twins = {replace(system_named(n), memory=True): n for n in dev if not system_named(n).memory}
    name = best(dev, lambda system: can_serve(system) and system in twins)
    return Step("The memory", name, twins[system_named(name)]) if name else None
