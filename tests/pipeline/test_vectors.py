"""The embed and cluster stages, with both methods in one run."""

from unittest import mock

import numpy as np
import pytest

from domainmt.corpus.table import write_table
from domainmt.domains.embedding import Embedder
from domainmt.domains.router import Router
from domainmt.pipeline import paths
from domainmt.pipeline.context import Context
from domainmt.pipeline.params import Params
from domainmt.pipeline.settings import check_settings, overlay, read_yaml
from domainmt.pipeline.stages import cluster, embed
from domainmt.project.templates import template
from tests import tiny

SYSTEMS = ["concat-cont", "routed-sentence", "routed-sentence-paper"]


@pytest.fixture
def run(trained, tmp_path, monkeypatch):
    """Runs both stages, and gives the time at which each file of train's vectors was written."""
    monkeypatch.chdir(tmp_path)
    inputs = {paths.BASELINE.as_posix(): "", paths.PARAMS.name: ""}
    backbone = trained("marian")
    backbone.save(backbone.load_model(), paths.BASELINE)
    for part in paths.PARTS:
        write_table(tiny.corpus() if part == "train" else tiny.KNOWN, paths.part_table(part))

    def both(systems, **settings):
        tree = read_yaml(template(paths.PARAMS))
        overlay(tree, {"systems": systems, "embed": {"layer": "auto"}, "cluster": settings})
        params = check_settings(tree, Params, paths.PARAMS)
        for name, stage in (("embed", embed), ("cluster", cluster)):
            stage.run(Context(name, params, mock.Mock(), paths.STATE, inputs))
        return {f.stem: f.stat().st_mtime_ns for f in paths.EMBEDDINGS.glob("*/train*.npy")}

    return both


def test_each_router_stores_what_embeds_new_text_as_its_own_was(run, trained):
    run(SYSTEMS, k=3, names={"doctor": "clinic"})
    for system in SYSTEMS[1:]:
        router = Router.load(paths.CLUSTERS / system / "router")
        embedder = Embedder(trained("marian"), router.layer, token_weights=router.token_weights)
        vectors = embedder.embed([pair.src for pair in tiny.KNOWN])
        found = router.route(vectors, np.arange(len(vectors))).clusters

        assert (router.token_weights is None) == system.endswith("-paper")
        assert found.tolist() == np.load(paths.CLUSTERS / system / "test.npy").tolist()
        assert [number for number, _ in router.criteria["layer"]] == [1, 2]
        assert "clinic" in [each.name for each in router.clusters]


def test_another_k_embeds_nothing_and_another_method_only_its_own_vectors(run):
    first = run(SYSTEMS[:2], k=3)
    assert run(SYSTEMS[:2], k=2) == first
    both = run(SYSTEMS, k=2)
    assert both["train"] == first["train"]
    assert run(SYSTEMS[:2], k=2, method="paper") == {"train-paper": both["train-paper"]}
