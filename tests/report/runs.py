"""Finished runs with no model. Vectors, translations and curves are made up."""

import random
from contextlib import chdir
from importlib import import_module
from unittest import mock

import numpy as np

from domainmt.corpus.table import read_table, write_table
from domainmt.pipeline import paths
from domainmt.pipeline.context import Context
from domainmt.pipeline.params import Params
from domainmt.pipeline.settings import check_settings, overlay, read_yaml
from domainmt.project.templates import template
from domainmt.storage import write_json
from domainmt.studies.layers.results import LayerStudy
from domainmt.studies.layers.settings import Study
from domainmt.studies.layers.study import draw_sample, examine
from domainmt.text.pair import Pair
from domainmt.text.segment import Match, Translation
from domainmt.translation.outputs import write_outputs

TOPICS = (
    "doctor tablet dose patient blood fever nurse wound injection pain",
    "order ticket invoice price customer payment voucher cart refund product",
    "tree river bird mountain forest stone meadow valley flower cloud",
)
# The share of words that each system gets wrong: on dev, on test, and on any general text.
ERRORS = {"concat": (0.4, 0.4), "concat-cont": (0.3, 0.3), "routed-sentence": (0.1, 0.1)}
GATED = {
    "blend": {"own": 0.85, "others": -0.35},
    "expert-0": {"pairs": 9, "expert_loss": 1.2, "shared_loss": 1.3, "serves": 1},
    "expert-1": {"pairs": 0, "serves": 0},
}
QUICK = {
    "clean": {"audit": False},
    "split": {"dev_share": 0.15, "test_share": 0.3},
    "cluster": {"k": 3, "restarts": 1},
    "evaluate": {"resamples": 100},
}


def corpus(labels=("clinic", "shop", "woods"), documents=45, topics=TOPICS):
    """Two sentences a document. A translation is its source in capitals."""
    rng, pairs = random.Random(0), []
    for n in range(2 * documents):
        doc, label = n // 2, labels[n // 2 % len(labels)]
        text = " ".join(rng.sample(topics[doc % len(topics)].split(), 6))
        pairs.append(Pair(text, text.upper(), str(doc), label))
    return pairs


def finish_run(root, pairs, errors=ERRORS, changes=None, layers=False, file="corpus.parquet"):
    """Every stage up to the report, in `root`. Gives the params."""
    tree = read_yaml(template(paths.PARAMS))
    for each in (QUICK, {"systems": list(errors)}, changes or {}):
        overlay(tree, each)
    params = check_settings(tree, Params, paths.PARAMS)
    with chdir(root):
        write_table(pairs, paths.DATA / file)
        _run("import", params)
        if not any(pair.label for pair in pairs):  # import has given them the file's name
            write_table(pairs, paths.IMPORTED / "train.parquet")
        _run("audit", params)
        _run("prepare", params)
        for part in paths.PARTS:
            vectors = paths.embeddings_file("baseline", part)
            vectors.parent.mkdir(parents=True, exist_ok=True)
            np.save(vectors, _embed(read_table(paths.part_table(part))))
        _run("cluster", params)
        _study(layers).save(paths.LAYERS)
        _write_curves("baseline", ["baseline"], params)
        for system, shares in errors.items():
            experts = {"concat": 0, "concat-cont": 1}.get(
                system.removesuffix("-memory"), params.cluster.k
            )
            _write_curves(f"experts@{system}", [f"expert-{n}" for n in range(experts)], params)
            for part, share in zip(paths.SCORED, shares, strict=False):
                _translate(system, part, share)
        gated = {system: GATED for system in errors if system.startswith("routed")}
        write_json(paths.metrics_file("assemble"), gated)
        _run("evaluate", params)
    return params


def write_report(root, params):
    """Gives the page."""
    with chdir(root):
        _run("report", params)
    return root / paths.REPORT / "report.html"


def _run(stage, params):
    module = import_module(f"domainmt.pipeline.stages.{stage}")
    metrics = module.run(Context(stage, params, mock.Mock(), paths.STATE))
    write_json(paths.metrics_file(stage), metrics)


def _embed(pairs):
    def vector(word):
        topic = next((n for n, words in enumerate(TOPICS) if word in words.split()), 3)
        own, shared = (np.random.default_rng(seed) for seed in (list(word.encode()), topic))
        return own.normal(size=16) + shared.normal(size=16)

    return np.array([np.mean([*map(vector, pair.src.split())], 0) for pair in pairs], np.float32)


def _study(wanted):
    if not wanted:
        return LayerStudy([], np.empty(0, np.int32), [])
    study = Study(("baseline",), points=30)
    sample = draw_sample(paths.part_table("train"), paths.part_table("test"), study)
    vectors = {part: np.stack([_embed(own)] * 2) for part, own in sample.pairs.items()}
    layers = list(examine("baseline", "encoder", vectors, sample, study))
    return LayerStudy(sample.labels, sample.point_labels, layers)


def _write_curves(stage, models, params):
    """The second expert has no dev text, and the third diverges."""
    dev = {"expert-1": [None] * 3, "expert-2": [2.0, float("nan"), float("inf")]}
    rows = [
        (model, 10 * n, train, dev.get(model, [2.0, 1.5, 1.4])[n])
        for model in models
        for n, train in enumerate([None, 1.6, 1.2])
    ]
    context = Context(stage, params, mock.Mock(), paths.STATE)
    context.write_plot(("model", "update", "train_loss", "dev_loss"), rows)


def _translate(system, part, share):
    rng = random.Random(share)

    def translated(pair):
        words = ["wrong" if rng.random() < share else word for word in pair.tgt.split()]
        similar = (Match("", "", 0.8, ""),) if "-memory" in system and pair.label == "shop" else ()
        quality = 1 - words.count("wrong") / len(words)
        return Translation(" ".join(words), matches=similar, quality=quality)

    pairs = read_table(paths.part_table(part))
    write_outputs(paths.TRANSLATIONS / system / f"{part}.jsonl", map(translated, pairs))
