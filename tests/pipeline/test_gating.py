from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from domainmt.corpus.table import write_table
from domainmt.pipeline import gating, paths
from domainmt.pipeline.params import load_params
from domainmt.project.templates import template
from tests.tiny import KNOWN

TUNINGS, SHARED = {cluster: Path(str(cluster)) for cluster in range(3)}, Path("shared")
CLUSTERS = np.array([0, 1, 1, 0, 1])  # of the dev pairs: cluster 2 has none


@pytest.fixture
def choose(untrained, tmp_path, monkeypatch):
    """Each expert is judged on its own dev pairs, where only expert 1 beats the shared model."""
    params, backbone = load_params(template(paths.PARAMS)), untrained("marian")
    monkeypatch.chdir(tmp_path)
    backbone.save(backbone.load_model(), paths.BASELINE)
    write_table(KNOWN[:5], paths.part_table("dev"))
    (paths.CLUSTERS / "system").mkdir(parents=True)
    np.save(paths.CLUSTERS / "system" / "dev.npy", CLUSTERS)
    losses = {
        (TUNINGS[0], (0, 3)): 2.5,
        (SHARED, (0, 3)): 2.0,
        (TUNINGS[1], (1, 2, 4)): 3.0,
        (SHARED, (1, 2, 4)): 3.5,
    }

    def loss_of(_backbone, _memo, blend, dev):
        [tuning] = blend
        return losses[tuning, tuple(dev.rows)]

    def choose(gate):
        settings = replace(params.ensemble, blend=False, gate=gate)
        return gating.choose_experts("system", TUNINGS, SHARED, replace(params, ensemble=settings))

    monkeypatch.setattr(gating, "loss_of", loss_of)
    return choose


@pytest.mark.parametrize(("gate", "serving"), [(True, [1]), (False, [0, 1, 2])])
def test_the_gate_admits_only_an_expert_that_beats_the_shared_model(choose, gate, serving):
    experts, figures = choose(gate)
    assert experts == {cluster: {TUNINGS[cluster]: 1} for cluster in serving}
    assert [cluster for cluster in TUNINGS if figures[f"expert-{cluster}"]["serves"]] == serving
    assert figures["expert-1"] == {"pairs": 3, "expert_loss": 3, "shared_loss": 3.5, "serves": 1}
