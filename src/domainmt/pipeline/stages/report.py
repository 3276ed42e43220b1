"""Write the run's results as one page, and its tables as files."""

import csv
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from domainmt.corpus.table import read_table
from domainmt.domains.router import Router
from domainmt.evaluation.comparison import Comparison
from domainmt.evaluation.counting import count
from domainmt.evaluation.steps import best, can_serve, steps
from domainmt.evaluation.systems import system_named
from domainmt.pipeline import paths
from domainmt.pipeline.context import Context, Metrics
from domainmt.pipeline.params import Params
from domainmt.pipeline.vectors import layer_of, method_of, vectors_file
from domainmt.report.changes import changes_section
from domainmt.report.cleaning import cleaning_section
from domainmt.report.clusters import Routing, clusters_section
from domainmt.report.curves import Checks, curves_section
from domainmt.report.gate import gate_section
from domainmt.report.layers import layers_section
from domainmt.report.map import map_section
from domainmt.report.memory import memory_section
from domainmt.report.page import write_report
from domainmt.report.quality import quality_section
from domainmt.report.robustness import robustness_section
from domainmt.report.rows import Labels
from domainmt.report.scores import scores_section
from domainmt.report.topics import topics_section
from domainmt.report.verdict import PairedComparison, compare_routing, gain_of, verdict_section
from domainmt.storage import read_json
from domainmt.studies.layers.results import LayerStudy
from domainmt.studies.robustness.results import Results
from domainmt.text.pair import Pair
from domainmt.topics.model import Summary
from domainmt.translation.outputs import read_texts, read_translations


def run(context: Context) -> Metrics:
    found = build(context.params)
    context.run.parent.log_files(paths.REPORT, "report")
    if found is None:
        return {}
    figures = {
        key: getattr(found.bleu, key) for key in ("gain", "gain_low", "gain_high", "p_value")
    }
    return {key: round(value, 4) for key, value in figures.items() if value is not None}


def build(params: Params) -> PairedComparison | None:
    """Write the report, and return the comparison that its verdict rests on."""
    dev, test = (Comparison.load(paths.COMPARISON / f"{part}.json") for part in paths.HELD_OUT)
    dev_bleu = {name: scores["bleu"].score for name, scores in dev.overall.items()}
    taken, leader = steps(dev_bleu), best(dev_bleu, can_serve)
    routing, memory = ({s.name: s for s in taken}.get(name) for name in ("Routing", "The memory"))
    names = [name for name in params.systems if system_named(name).routing == "router"]
    names.sort(key=lambda name: routing is None or name != routing.system)
    routings = [_routing(name, params) for name in names]
    compared = (name for step in taken for name in (step.system, step.rival))
    counted = count(*_test(*compared, *filter(None, [leader])), params.languages.tgt)
    gains = [gain_of(step, counted, test, params.evaluate) for step in taken]
    found = changes = None
    if routing:
        clusters = routings[0].assigned["test"]
        found = compare_routing(routing, counted, clusters, params.evaluate)
        changes = changes_section(found, *_test(found.routed, found.single), clusters)
    scored = paths.COMPARISON / f"{paths.GENERAL_TEST}.json"
    general = Comparison.load(scored) if scored.exists() else None

    train, prepared = paths.part_table("train"), read_json(paths.metrics_file("prepare"))
    labels = {part: Labels.read(paths.part_table(part)) for part in ("train", "test")}
    tallies = {part: paths.IMPORTED / f"{part}.json" for part in (*paths.PARTS, *paths.GENERAL)}
    imported = {part: read_json(file) for part, file in tallies.items() if file.exists()}
    curves = {"baseline": _checks("baseline")} | {
        n: _checks(f"experts-{n}") for n in params.systems
    }
    experiment = paths.ROBUSTNESS / "results.json"
    sections = [
        verdict_section(found, gains, test, routings[0].k if routings else None),
        scores_section(test, dev, len(labels["test"].names), general),
        memory_section(memory, counted, _outputs(memory.system), params.evaluate)
        if memory
        else None,
        quality_section(leader, counted, _test()[0], _outputs(leader)) if leader else None,
        clusters_section(routings, train, labels, params.languages.src, found),
        map_section(routings, train, labels["train"]),
        layers_section(LayerStudy.load(paths.LAYERS), layer_of("baseline", params)),
        topics_section(Summary.load(paths.TOPICS)) if params.topics.models else None,
        robustness_section(Results.load(experiment)) if params.robustness.starts else None,
        gate_section(read_json(paths.metrics_file("assemble"))),
        curves_section(curves),
        changes,
        cleaning_section(imported, prepared, paths.part_table("dropped"), params.clean),
    ]
    title = f"{params.tracking.name}: {params.languages.src} → {params.languages.tgt}"
    facts = [Path(params.backbone.name).name, f"{len(labels['train'].codes):,} training pairs"]
    if "outside" in (*params.layers.models, *(system_named(name).encoder for name in names)):
        facts.append(f"outside encoder {Path(params.outside.name).name}")
    write_report(paths.REPORT, title, facts, sections)
    return found


def _test(*systems: str) -> tuple[Iterator[Pair], dict[str, Iterator[str]]]:
    outputs = {name: read_texts(paths.TRANSLATIONS / name / "test.jsonl") for name in systems}
    return read_table(paths.part_table("test")), outputs


def _outputs(system: str) -> Iterator[dict[str, Any]]:
    return read_translations(paths.TRANSLATIONS / system / "test.jsonl")


def _routing(name: str, params: Params) -> Routing:
    folder, system = paths.CLUSTERS / name, system_named(name)
    vectors = np.load(vectors_file(system.encoder, method_of(system, params), "train"), "r")
    assigned = {part: np.load(folder / f"{part}.npy") for part in ("train", "test")}
    return Routing(name, Router.load(folder / "router"), vectors, assigned)


def _checks(stage: str) -> Checks:
    with (paths.PLOTS / f"{stage}.csv").open(encoding="utf-8", newline="") as stream:
        return list(csv.DictReader(stream))
