"""What goes into a translator, and what comes out."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass


@dataclass(frozen=True)
class Segment:
    """A sentence or a paragraph. Neighbours with the same `doc` are one document."""

    text: str
    doc: str | None = None


@dataclass(frozen=True)
class Route:
    """Where a segment goes. Text that needs no model goes nowhere."""

    cluster: int | None = None
    confidence: float | None = None


@dataclass(frozen=True)
class Translation:
    text: str
    expert: int | None = None  # the cluster whose expert translated it
    confidence: float | None = None  # the router's, from 0 to 1, where it was asked
    fallback: bool = False  # its cluster has no expert, so the shared model translated it
    repaired: bool = False  # the model misplaced markup or ran away, and a rule mended it
    from_memory: bool = False


# Gives one translation for each segment, in order, and reads a bounded number ahead.
Translate = Callable[[Iterable[Segment]], Iterator[Translation]]
