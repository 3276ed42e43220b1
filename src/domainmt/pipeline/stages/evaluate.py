"""Score every system on the held-out texts, test each against the rival, and warn of harm."""

import logging
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from domainmt.corpus.similarity import find_near_duplicates
from domainmt.corpus.table import count_rows, read_table
from domainmt.evaluation.comparison import compare_counted
from domainmt.evaluation.counting import Counted, count
from domainmt.evaluation.diagnostics import Diagnostic, Routes, diagnose
from domainmt.evaluation.systems import system_named
from domainmt.evaluation.tables import comparison_table
from domainmt.pipeline.context import Context, Metrics
from domainmt.pipeline.params import Params
from domainmt.pipeline.paths import (
    CLUSTERS,
    COMPARISON,
    GENERAL_TEST,
    PAIRS,
    SCORED,
    TRANSLATIONS,
    part_table,
)
from domainmt.report.rows import Labels
from domainmt.storage import atomic, write_text
from domainmt.translation.outputs import read_translations

log = logging.getLogger(__name__)


def run(context: Context) -> Metrics:
    params, comparisons = context.params, {}
    parts = [part for part in SCORED if count_rows(part_table(part))]
    # A memory also holds the pairs that the cap kept out of train.
    known = PAIRS if any(system_named(s).memory for s in params.systems) else part_table("train")
    near = find_near_duplicates(known, [part_table(part) for part in parts])
    with atomic(COMPARISON) as folder:
        for part, near_lines in zip(parts, near, strict=True):
            outputs = {system: _column(system, part, "text") for system in params.systems}
            counted = count(read_table(part_table(part)), outputs, params.languages.tgt)
            # Forgetting is what has been lost since the backbone.
            forgetting = part == GENERAL_TEST and "backbone" in params.systems
            rival = "backbone" if forgetting else params.evaluate.against
            found = compare_counted(counted, rival, params.evaluate, near_lines)
            if part == "test":
                found = replace(found, warnings=tuple(_diagnostics(counted, params)))
            found.save(folder / f"{part}.json")
            write_text(folder / f"{part}.txt", comparison_table(found) + "\n")
            comparisons[part] = found
    for diagnostic in comparisons["test"].warnings:
        log.warning("warning: %s", diagnostic)
    context.run.log_files(COMPARISON)
    scores = comparisons["test"].overall.items()
    context.write_plot(
        ("system", "bleu"), [(name, round(s["bleu"].score, 2)) for name, s in scores]
    )
    metrics = {part: comparison.figures() for part, comparison in comparisons.items()}
    counts = {part: len(found.near_duplicates) for part, found in comparisons.items()}
    return {**metrics, "near_duplicates": counts, "warnings": len(comparisons["test"].warnings)}


def _column(system: str, part: str, key: str) -> Iterator[Any]:
    return (each[key] for each in read_translations(TRANSLATIONS / system / f"{part}.jsonl"))


def _diagnostics(test: Counted, params: Params) -> Iterator[Diagnostic]:
    routed = [name for name in params.systems if system_named(name).routing == "router"]
    baseline = next((name for name in ("concat", "concat-cont") if name in params.systems), None)
    labels = Labels.read(part_table("train"))
    for system in routed:
        clusters, experts, strangeness = (
            np.fromiter((-1 if n is None else n for n in _column(system, "test", key)), kind)
            for key, kind in (("cluster", np.int32), ("expert", np.int32), ("strangeness", float))
        )
        in_train = np.load(CLUSTERS / system / "train.npy")
        sizes = np.bincount(in_train, minlength=clusters.max() + 1)
        by_label = dict(zip(labels.names, labels.counts(in_train, len(sizes)), strict=True))
        routes = Routes(clusters, experts, strangeness, sizes, by_label)
        yield from diagnose(test, system, routes, baseline, params.evaluate)
