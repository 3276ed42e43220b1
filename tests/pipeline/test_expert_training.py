from dataclasses import replace
from unittest.mock import Mock

import numpy as np

from domainmt.corpus.table import write_table
from domainmt.pipeline import expert_training, paths
from domainmt.pipeline.context import Context
from domainmt.pipeline.params import load_params
from domainmt.project.templates import template
from tests.tiny import KNOWN

PARTS = {"train": KNOWN[:6], "dev": KNOWN[6:9], "test": KNOWN[9:]}
CLUSTERS = {"train": [0, 1, 1, 0, 1, 0], "dev": [1, 0, 1], "test": [0, 0, 1]}


def test_an_expert_learns_from_its_clusters_train_and_is_checked_on_its_dev(
    untrained, tmp_path, monkeypatch
):
    params, backbone = load_params(template(paths.PARAMS)), untrained("marian")
    params = replace(params, experts=replace(params.experts, min_pairs=1, epochs=0))
    monkeypatch.chdir(tmp_path)
    backbone.save(backbone.load_model(), paths.BASELINE)
    (paths.CLUSTERS / "routed-sentence").mkdir(parents=True)
    for part, pairs in PARTS.items():
        write_table(pairs, paths.part_table(part))
        np.save(paths.CLUSTERS / "routed-sentence" / f"{part}.npy", CLUSTERS[part])
    train_each = Mock(wraps=expert_training.train_each)
    monkeypatch.setattr(expert_training, "train_each", train_each)
    context = Context("experts@routed-sentence", params, Mock(), paths.STATE)
    experts, _ = expert_training.train_experts(context)

    def targets(examples):
        return backbone.codec.decode([target for _, target in examples.pairs()])

    def wanted(part, cluster):
        return [p.tgt for p, own in zip(PARTS[part], CLUSTERS[part], strict=True) if own == cluster]

    assert list(experts) == [0, 1]
    for cluster, job in zip(experts, train_each.call_args.args[1], strict=True):
        assert targets(job.examples) == wanted("train", cluster)
        assert targets(job.dev) == wanted("dev", cluster)
        assert experts[cluster] == job.saved().folder
