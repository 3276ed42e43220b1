"""One pass over a text and its translations, which keeps a few numbers a line and no text."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import islice

import numpy as np

from domainmt.evaluation.metrics import METRICS, Scorer, check_lengths
from domainmt.evaluation.significance import Statistics
from domainmt.text.pair import Pair

_BLOCK_LINES = 200  # sacreBLEU holds every n-gram of the references that it is given
_MAX_LABELS = 50  # the commonest; a folder of small files can have thousands


@dataclass(frozen=True)
class Counted:
    signatures: Mapping[str, str]  # each metric's settings, as sacreBLEU writes them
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
    rows, streams = iter(pairs), {system: iter(lines) for system, lines in outputs.items()}
    blocks: dict[str, list[Statistics]] = {system: [] for system in outputs}
    read = dict.fromkeys(outputs, 0)
    documents: dict[str | int, int] = {}
    names: dict[str, int] = {}
    units: list[int] = []
    labels: list[int] = []
    while (block := list(islice(rows, _BLOCK_LINES))) or not units:  # the scorer refuses no text
        scorer = Scorer([pair.tgt for pair in block], language)
        for pair in block:
            units.append(documents.setdefault(pair.doc or len(units), len(documents)))
            labels.append(names.setdefault(pair.label, len(names)) if pair.label else -1)
        for system, stream in streams.items():
            lines = list(islice(stream, len(block)))
            read[system] += len(lines)
            if len(lines) == len(block):  # else it is refused below, with the whole lengths
                blocks[system].append(scorer.statistics(lines))
    for system, stream in streams.items():
        check_lengths(read[system] + sum(1 for _ in stream), len(units))
    systems = {
        system: {metric: np.concatenate([each[metric] for each in own]) for metric in METRICS}
        for system, own in blocks.items()
    }
    signatures = {name: str(metric.get_signature()) for name, metric in scorer.metrics.items()}
    return Counted(signatures, systems, np.asarray(units), np.asarray(labels), list(names))
