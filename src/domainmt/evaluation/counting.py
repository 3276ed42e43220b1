"""One pass over a text and its translations, which keeps a few numbers a line and no text."""

from array import array
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import islice

import numpy as np

from domainmt.evaluation.metrics import METRICS, Scorer, check_lengths
from domainmt.evaluation.significance import Statistics
from domainmt.text.pair import Pair

_BLOCK_LINES, _BLOCK_CHARACTERS = 2000, 100_000
_MAX_LABELS = 50  # the commonest; a folder of small files can have thousands


@dataclass(frozen=True)
class Counted:
    language: str | None
    systems: Mapping[str, Statistics]
    units: np.ndarray  # (lines,): documents, and lines that are in none, in order of appearance
    labels: np.ndarray  # (lines,): a place in `label_names`, or -1
    label_names: list[str]

    def domains(self) -> dict[str, np.ndarray]:
        """The lines of each of the commonest labels, by name. One label alone is no division."""
        names, sizes = self.label_names, np.bincount(self.labels[self.labels >= 0])
        commonest = sorted(range(len(names)), key=lambda n: (-sizes[n], names[n]))[:_MAX_LABELS]
        lines = {names[n]: np.flatnonzero(self.labels == n) for n in commonest}
        return dict(sorted(lines.items())) if len(names) > 1 else {}


def count(
    pairs: Iterable[Pair], outputs: Mapping[str, Iterable[str]], language: str | None
) -> Counted:
    streams = {system: iter(lines) for system, lines in outputs.items()}
    tables: dict[str, dict[str, list[np.ndarray]]] = {
        system: {metric: [] for metric in METRICS} for system in outputs
    }
    read = dict.fromkeys(outputs, 0)
    documents: dict[str, int] = {}
    names: dict[str, int] = {}
    units, labels, unit_count = array("i"), array("i"), 0
    for block in _blocks(pairs):
        for pair in block:
            units.append(documents.setdefault(pair.doc, unit_count) if pair.doc else unit_count)
            unit_count += units[-1] == unit_count
            labels.append(names.setdefault(pair.label, len(names)) if pair.label else -1)
        scorer = Scorer([pair.tgt for pair in block], language)
        for system, stream in streams.items():
            lines = list(islice(stream, len(block)))
            read[system] += len(lines)
            if len(lines) == len(block):  # else it is refused below, with the whole lengths
                for metric, table in scorer.statistics(lines).items():
                    tables[system][metric].append(table.astype(np.min_scalar_type(table.max())))
    for system, stream in streams.items():
        check_lengths(read[system] + sum(1 for _ in stream), len(units))
    systems = {
        system: {metric: np.concatenate(own.pop(metric)) for metric in METRICS}
        for system, own in tables.items()
    }
    return Counted(language, systems, np.asarray(units), np.asarray(labels), list(names))


def _blocks(pairs: Iterable[Pair]) -> Iterator[list[Pair]]:
    """At least one, so that an empty text is refused by the scorer."""
    block: list[Pair] = []
    characters = 0
    for pair in pairs:
        if len(block) == _BLOCK_LINES or characters >= _BLOCK_CHARACTERS:
            yield block
            block, characters = [], 0
        block.append(pair)
        characters += len(pair.tgt)
    yield block
