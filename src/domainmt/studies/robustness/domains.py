"""A labelled corpus, cut into the domains of the experiment."""

import logging
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain, islice, zip_longest
from typing import Literal, Self

import numpy as np

from domainmt.studies.robustness.design import Design
from domainmt.text.pair import Pair

log = logging.getLogger(__name__)

Part = Literal["train", "dev", "test"]


@dataclass(frozen=True)
class Domains:
    names: tuple[str, ...]
    parts: dict[Part, dict[str, list[Pair]]]
    max_train: int | None

    @classmethod
    def cut(
        cls, train: Iterable[Pair], dev: Iterable[Pair], test: Iterable[Pair], design: Design
    ) -> Self:
        """Every label that has pairs in all three parts is a domain, once some are merged."""
        parts: dict[Part, dict[str, list[Pair]]] = {
            "train": _by_domain(train, design, design.max_train),
            "dev": _by_domain(dev, design, design.max_dev),
            "test": _by_domain(test, design, design.max_test),
        }
        names = sorted(set.intersection(*map(set, parts.values())))
        design.check_domains(len(names))
        if left_out := sorted(set(chain(*parts.values())).difference(names)):
            log.warning("Left out, as not in all of train, dev and test: %s.", ", ".join(left_out))
        return cls(tuple(names), parts, design.max_train)

    def pairs(self, part: Part, names: Sequence[str]) -> list[Pair]:
        """For training, several domains share the cap of one."""
        turns = zip_longest(*(self.parts[part][name] for name in names))
        mixed = (pair for turn in turns for pair in turn if pair)
        return list(islice(mixed, self.max_train if part == "train" else None))

    def but(self, name: str) -> tuple[str, ...]:
        return tuple(other for other in self.names if other != name)


def _by_domain(pairs: Iterable[Pair], design: Design, most: int | None) -> dict[str, list[Pair]]:
    """At most so many of each, evenly spaced."""
    groups: dict[str, list[Pair]] = {}
    for pair in pairs:
        if pair.label:
            groups.setdefault(design.domain_of(pair.label), []).append(pair)
    for label, own in groups.items():
        if most and len(own) > most:
            groups[label] = [own[row] for row in np.arange(most) * len(own) // most]
    return groups
