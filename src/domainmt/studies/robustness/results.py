"""The experiment's scores: every cell and every mean, with intervals and paired tests."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
import regex

from domainmt.domains.units import number_units
from domainmt.evaluation.metrics import Scorer
from domainmt.evaluation.significance import (
    Bootstrap,
    Draws,
    Estimate,
    Sums,
    correct_family,
    resample,
)
from domainmt.storage import read_metadata, write_metadata
from domainmt.text.pair import Pair

_FORMAT = 1
_WORD = regex.compile(r"\w+")
RIVAL = "ft"
_STEPS = (("ft", "backbone"), ("pt-ft", "ft"), ("topic", "pt-ft"))

Lines = Sequence[str]
_Column = dict[tuple[str, int], "_Cell"]  # one scored domain, by system and row


class _Cell(NamedTuple):
    sums: dict[str, Sums]  # by metric
    copy_rate: float

    def draws(self, metric: str, rival: "_Cell | None") -> Draws:
        if metric != "copy":
            return Draws.of(self.sums[metric], rival.sums[metric] if rival else None)
        gain = None if rival is None else np.array([self.copy_rate - rival.copy_rate])
        return Draws(0, np.array([self.copy_rate]), gain, gain)


class Outputs(NamedTuple):
    """Translations of the test text, by system. Domains are in the order of their names."""

    grids: dict[str, list[list[list[str]]]]  # by training domain, and then by scored domain
    left_out: dict[str, list[list[str]]]  # by the domain that is scored and was not trained on
    chosen: dict[str, dict[str, str]]  # the setting for each scored domain, where one is chosen


@dataclass(frozen=True)
class Scores:
    """One metric for one system. Gains are on the rival, and cells' p-values are Holm-corrected."""

    cells: list[list[Estimate]]  # as `Outputs.grids`, or the one row of `Outputs.left_out`
    means: dict[str, Estimate]  # `inside`, `outside` and `all`; after leaving one out, `outside`
    outside: list[Estimate]  # each row's mean on the domains that it was not trained on


@dataclass(frozen=True)
class Table:
    rival: str
    scores: dict[str, dict[str, Scores]]  # by system, and then by `bleu`, `chrf` or `copy`
    steps: dict[str, Estimate]  # out-of-domain BLEU of a published system on the one it extends

    def kept(self, system: str) -> float | None:
        """The share that it has of plain fine-tuning's in-domain gain on the backbone."""
        if not {"backbone", RIVAL} <= self.scores.keys():
            return None
        own, plain, untrained = (
            self.scores[name]["bleu"].means["inside"].score for name in (system, RIVAL, "backbone")
        )
        return (own - untrained) / (plain - untrained) if plain > untrained else None


@dataclass(frozen=True)
class Analysis:
    overlap: list[float]  # the percent of the monolingual text's 1- to 4-grams that a domain has
    wcd: float | None
    keywords: list[str]


@dataclass(frozen=True)
class Results:
    domains: list[str]
    lines: list[int]
    reference_copy: list[float]  # the copy rate of each domain's references
    grid: Table | None
    left_out: Table | None
    chosen: dict[str, dict[str, str]]
    analyses: list[Analysis] = field(default_factory=list)  # by domain, after denoising

    def save(self, file: Path) -> None:
        write_metadata(file, _FORMAT, asdict(self))

    @classmethod
    def load(cls, file: Path) -> Self:
        from pydantic import TypeAdapter  # absent from bare GPU hosts

        return TypeAdapter(cls).validate_python(read_metadata(file, _FORMAT))


def copy_rate(sources: Lines, outputs: Lines) -> float:
    """The percent of the outputs' words that are in their own source, in the same case."""
    copied = total = 0
    for source, output in zip(sources, outputs, strict=True):
        known, words = set(_WORD.findall(source)), _WORD.findall(output)
        copied += sum(word in known for word in words)
        total += len(words)
    return 100 * copied / max(1, total)


def score(
    tests: Mapping[str, Sequence[Pair]], outputs: Outputs, language: str, bootstrap: Bootstrap
) -> Results:
    """Every system and training domain is scored on the same resamples of each test domain."""

    def table(grids: Mapping[str, Sequence[Sequence[Lines]]], inside: np.ndarray) -> Table | None:
        if not grids:
            return None
        columns = []
        for number, pairs in enumerate(tests.values()):
            column = {system: [row[number] for row in grid] for system, grid in grids.items()}
            own = replace(bootstrap, seed=bootstrap.seed + number)  # domains vary independently
            columns.append(_resample_column(pairs, column, language, own))
        return _table(list(grids), columns, inside)

    rows = {system: [row] for system, row in outputs.left_out.items()}
    return Results(
        list(tests),
        [len(pairs) for pairs in tests.values()],
        [copy_rate([p.src for p in pairs], [p.tgt for p in pairs]) for pairs in tests.values()],
        table(outputs.grids, np.eye(len(tests), dtype=bool)),
        table(rows, np.zeros((1, len(tests)), bool)),
        outputs.chosen,
    )


def _resample_column(
    pairs: Sequence[Pair],
    column: Mapping[str, Sequence[Lines]],
    language: str,
    bootstrap: Bootstrap,
) -> _Column:
    scorer, sources = Scorer([pair.tgt for pair in pairs], language), [pair.src for pair in pairs]
    texts = {(name, row): lines for name, rows in column.items() for row, lines in enumerate(rows)}
    units = number_units((pair.doc for pair in pairs), "document")
    sums = resample({key: scorer.statistics(own) for key, own in texts.items()}, units, bootstrap)
    return {key: _Cell(sums[key], copy_rate(sources, lines)) for key, lines in texts.items()}


def _table(systems: Sequence[str], columns: Sequence[_Column], inside: np.ndarray) -> Table:
    """`inside` is (rows, domains): whether the row's model was trained on the domain."""

    def scores(system: str, rival: str, metric: str) -> Scores:
        cells = [
            column[system, row].draws(metric, None if system == rival else column[rival, row])
            for row in range(len(inside))
            for column in columns
        ]
        return _scores(cells, inside)

    rival = RIVAL if RIVAL in systems else systems[0]
    steps = {
        f"{system} on {base}": scores(system, base, "bleu").means["outside"]
        for system, base in _STEPS
        if system in systems and base in systems
    }
    metrics = ("bleu", "chrf", "copy")
    return Table(rival, {s: {m: scores(s, rival, m) for m in metrics} for s in systems}, steps)


def _scores(cells: Sequence[Draws], inside: np.ndarray) -> Scores:
    """`cells` go row by row."""

    def mean(chosen: np.ndarray) -> Estimate:
        return Draws.mean([cells[number] for number in numbers[chosen]]).estimate()

    numbers = np.arange(inside.size).reshape(inside.shape)
    corrected = correct_family([cell.estimate() for cell in cells])
    means = {"outside": mean(~inside)}
    if inside.any():
        means = {"inside": mean(inside), **means, "all": mean(numbers >= 0)}
    return Scores(
        [[corrected[number] for number in row] for row in numbers],
        means,
        correct_family([mean(np.isin(numbers, row) & ~inside) for row in numbers]),
    )
