import shutil
from contextlib import chdir
from unittest import mock

import numpy as np
import pytest

from domainmt.corpus.table import write_table
from domainmt.errors import InputError
from domainmt.pipeline import fallback_trial, paths
from domainmt.pipeline.context import Context
from domainmt.pipeline.params import Params
from domainmt.pipeline.settings import check_settings, overlay, read_yaml
from domainmt.pipeline.stages import fallback
from domainmt.project.templates import template
from tests.tiny import KNOWN

CLUSTERS = np.repeat([0, 1, 2], 4)
ROBUST = {
    "topics": {"models": ["etm"]},
    "denoise": {"models": ["fused"]},
    "robust": {"models": ["fused"]},
}
SYSTEM = paths.CLUSTERS / "routed-sentence"


@pytest.fixture
def choose(trained, untrained, ensemble, tmp_path):
    """In a project whose backbone knows the text by heart, and whose baseline knows nothing."""

    def choose(model, **changes):
        tree = read_yaml(template(paths.PARAMS))
        overlay(tree, {"ensemble": {"fallback": model}, **changes})
        params = check_settings(tree, Params, paths.PARAMS)
        metrics = fallback.run(Context("fallback", params, mock.Mock(), paths.STATE))
        return fallback.chosen_fallback(), metrics["bleu"]

    with chdir(tmp_path):
        shutil.copytree(trained("marian").location, paths.BACKBONE)
        untrained("marian").save(untrained("marian").load_model(), paths.BASELINE)
        shutil.copytree(ensemble.folder / "router", SYSTEM / "router")
        write_table([], paths.part_table(paths.GENERAL_DEV))
        for part in ("train", "dev"):
            write_table(KNOWN, paths.part_table(part))
            np.save(SYSTEM / f"{part}.npy", CLUSTERS)
        yield choose


def test_a_named_model_is_taken_untried_if_the_run_has_it(choose):
    assert choose("concat") == (paths.BASELINE, {})
    assert choose("backbone") == (paths.BACKBONE, {})
    with pytest.raises(InputError, match="trains no robust model"):
        choose("topic")
    with pytest.raises(InputError, match="only random weights"):
        choose("backbone", backbone={"name": "scratch"})


def test_auto_takes_the_best_on_general_text(choose):
    write_table(KNOWN, paths.part_table(paths.GENERAL_DEV))
    shutil.copytree(paths.BASELINE, paths.ROBUST)
    folder, bleu = choose("auto", **ROBUST)
    assert folder == paths.BACKBONE
    assert bleu["backbone"] > 50 > bleu["concat"] == bleu["topic"]


def test_auto_otherwise_scores_a_cluster_that_no_candidate_has_trained_on(choose, monkeypatch):
    assert choose("auto") == (paths.BASELINE, {})  # its clusters are too small

    monkeypatch.setattr(fallback_trial, "_LEAST_PAIRS", 4)
    for name in ("train_logged", "dev_bleu"):
        monkeypatch.setattr(fallback_trial, name, mock.Mock(wraps=getattr(fallback_trial, name)))
    _, bleu = choose("auto", **ROBUST)  # whose topics came from all of train

    train, dev = fallback_trial.train_logged.call_args.args[3:5]
    [scored] = {
        int(n) for c in fallback_trial.dev_bleu.call_args_list for n in CLUSTERS[c.args[2].rows]
    }
    assert list(bleu) == ["concat", "backbone"]
    assert set(CLUSTERS[train.rows]) == set(CLUSTERS[dev.rows]) == {0, 1, 2} - {scored}


def test_a_robust_model_with_text_of_its_own_has_a_stand_in(choose, monkeypatch):
    monkeypatch.setattr(fallback_trial, "_LEAST_PAIRS", 4)
    for folder in (paths.DENOISED / "fused", paths.ROBUST):
        shutil.copytree(paths.BACKBONE, folder)
    _, bleu = choose("auto", monolingual=["data/news.txt"], **ROBUST)
    assert list(bleu) == ["concat", "backbone", "topic"]


@pytest.mark.parametrize(
    ("sizes", "wanted"),
    [((50, 50, 50), 2), ((50, 40, 5), 1), ((50, 5, 500), 0), ((5, 5, 99), None)],
)
def test_the_cluster_left_out_is_the_most_remote_that_leaves_enough(sizes, wanted):
    centroids = np.array([[0.0], [1.0], [9.0]])
    assert fallback_trial.cluster_to_leave_out(centroids, np.array(sizes)) == wanted
