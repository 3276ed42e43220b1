import shutil
from contextlib import chdir
from unittest import mock

import numpy as np
import pytest
import torch

from domainmt.corpus.table import write_table
from domainmt.errors import InputError
from domainmt.models.tuning import Tuning
from domainmt.models.weights import Weights
from domainmt.pipeline import fallback_blend, fallback_trial, paths
from domainmt.pipeline.context import Context
from domainmt.pipeline.fallback_choice import chosen_fallback
from domainmt.pipeline.feasibility import check_recipe
from domainmt.pipeline.params import Params
from domainmt.pipeline.settings import check_settings, overlay, read_yaml
from domainmt.pipeline.stages import fallback
from domainmt.project.templates import template
from domainmt.training.examples import Examples
from domainmt.training.loop import train
from domainmt.training.recipe import Recipe
from domainmt.translation.ensemble import Ensemble
from tests.tiny import KNOWN

CLUSTERS = np.repeat([0, 1, 2], 4)
ROBUST = {
    "topics": {"models": ["etm"]},
    "denoise": {"models": ["fused"]},
    "robust": {"models": ["fused"]},
}
SCRATCH = {"backbone": {"name": "scratch"}, "baseline": {"method": "full"}}
SYSTEM = paths.CLUSTERS / "routed-document-memory"


def named(bleu):
    return [name for name in bleu if not name.startswith("share-")]


@pytest.fixture
def choose(trained, untrained, ensemble, tmp_path):
    """In a project whose backbone knows the text by heart, and whose baseline knows nothing."""

    def choose(model, **changes):
        tree = read_yaml(template(paths.PARAMS))
        overlay(tree, {"ensemble": {"fallback": model}, **changes})
        params = check_settings(tree, Params, paths.PARAMS)
        check_recipe(params)  # as the runner does
        context = Context("fallback", params, mock.Mock(), paths.STATE)
        metrics = fallback.run(context)
        return chosen_fallback(context), metrics["bleu"]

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
        choose("backbone", **SCRATCH)


def test_the_blend_takes_the_best_share_on_general_text(choose):
    write_table(KNOWN, paths.part_table(paths.GENERAL_DEV))
    blend, bleu = choose("blend")
    assert list(blend.values()) == [0.75]  # of the way back
    assert bleu["share-25"] > max(bleu["share-50"], bleu["share-75"], bleu["share-100"])


def test_the_blend_is_concat_where_there_is_nothing_to_move_back_to(choose):
    assert choose("blend", **SCRATCH) == (paths.BASELINE, {})
    assert choose("blend", systems=["concat-cont"]) == (paths.BASELINE, {})
    shutil.copytree(paths.BACKBONE, paths.BASELINE, dirs_exist_ok=True)
    assert choose("blend") == (paths.BASELINE, {})


@pytest.mark.parametrize(
    ("scores", "wanted"),
    [
        ((50, 49, 47, 40, 30), 0.5),
        ((50, 45, 47, 40, 30), 1.0),
        ((50, 50, 50, 50, 30), 0.25),
        ((30, 31, 29, 35, 40), 0.75),
    ],
)
def test_without_general_text_the_blend_keeps_most_of_the_gain_on_dev(scores, wanted):
    bleu = dict(zip((1.0, 0.75, 0.5, 0.25, 0.0), scores, strict=True))
    assert fallback_blend.furthest_back(bleu.__getitem__) == wanted


@pytest.mark.parametrize("method", ["lora", "full"])
def test_a_stored_blend_lies_between_backbone_and_baseline(untrained, method, tmp_path):
    backbone, recipe = untrained("marian"), Recipe(method, rank=4)
    examples = Examples.encode(KNOWN, backbone.codec)
    tuning = train(backbone, examples, examples.at_most(0), recipe, 3).tuning
    start, tuned = backbone.load_model(), tuning.apply(backbone.load_model())
    backbone.save(tuned, tmp_path / "baseline")
    back = Tuning.between(Weights.of(tuned), Weights.of(start), recipe.rank)
    back.save(tmp_path / "back")
    blend = {tmp_path / "back": 0.25}
    made = Ensemble.assemble(tmp_path / "made", tmp_path / "baseline", {}, "none", fallback=blend)

    assert not (made.folder / "fallback").exists()
    assert made.model_key("fallback") != made.model_key(None)
    assert sum(map(np.size, back.tensors.values())) <= sum(map(np.size, tuning.tensors.values()))
    models = made.tuned("fallback").load_model(), start, tuned
    for found, first, last in zip(*(model.parameters() for model in models), strict=True):
        torch.testing.assert_close(found, first.lerp(last, 0.75), atol=1e-6, rtol=0)


def test_auto_takes_the_best_on_general_text(choose):
    write_table(KNOWN, paths.part_table(paths.GENERAL_DEV))
    shutil.copytree(paths.BASELINE, paths.ROBUST)
    folder, bleu = choose("auto", **ROBUST)
    assert folder == paths.BACKBONE
    assert bleu["backbone"] > 50 > bleu["concat"] == bleu["topic"]


@pytest.mark.slow
def test_auto_otherwise_scores_a_cluster_that_no_candidate_has_trained_on(choose, monkeypatch):
    blend, bleu = choose("auto")  # its clusters are too small, so only shares are scored
    assert isinstance(blend, dict)
    assert all(name.startswith("share-") for name in bleu)

    monkeypatch.setattr(fallback_trial, "_LEAST_PAIRS", 4)
    for name in ("train_logged", "greedy_bleu"):
        monkeypatch.setattr(fallback_trial, name, mock.Mock(wraps=getattr(fallback_trial, name)))
    _, bleu = choose("auto", **ROBUST)  # whose topics came from all of train

    train, dev = fallback_trial.train_logged.call_args.args[3:5]
    [scored] = {
        int(n) for c in fallback_trial.greedy_bleu.call_args_list for n in CLUSTERS[c.args[2].rows]
    }
    assert named(bleu) == ["concat", "blend", "backbone"]
    assert fallback_trial.train_logged.call_count == 1
    assert set(CLUSTERS[train.rows]) == set(CLUSTERS[dev.rows]) == {0, 1, 2} - {scored}


@pytest.mark.slow
def test_a_robust_model_with_text_of_its_own_has_a_stand_in(choose, monkeypatch):
    monkeypatch.setattr(fallback_trial, "_LEAST_PAIRS", 4)
    for folder in (paths.DENOISED / "fused", paths.ROBUST):
        shutil.copytree(paths.BACKBONE, folder)
    _, bleu = choose("auto", monolingual=["data/news.txt"], **ROBUST)
    assert named(bleu) == ["concat", "blend", "backbone", "topic"]


@pytest.mark.parametrize(
    ("sizes", "wanted"),
    [((50, 50, 50), 2), ((50, 40, 5), 1), ((50, 5, 500), 0), ((5, 5, 99), None)],
)
def test_the_cluster_left_out_is_the_most_remote_that_leaves_enough(sizes, wanted):
    centroids = np.array([[0.0], [1.0], [9.0]])
    assert fallback_trial.cluster_to_leave_out(centroids, np.array(sizes)) == wanted
