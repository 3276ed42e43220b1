from functools import partial
from pathlib import Path

import numpy as np
import pytest
import torch

from domainmt.memo import Memo
from domainmt.models.tuning import apply_blend
from domainmt.training.examples import Examples
from domainmt.training.loop import train
from domainmt.training.recipe import Recipe
from domainmt.training.selection import Mix, loss_of, try_experts
from tests.tiny import KNOWN

TUNINGS = {cluster: Path(str(cluster)) for cluster in range(3)}


@pytest.fixture
def backbone(trained):
    return trained("marian")


def examples(backbone, saying, count=None):
    return Examples.encode([pair._replace(tgt=saying) for pair in KNOWN[:count]], backbone.codec)


def test_a_mix_shares_its_weight_among_the_others():
    assert Mix(0.8, -0.4).blend(1, TUNINGS) == {Path("0"): -0.2, Path("1"): 0.8, Path("2"): -0.2}
    assert Mix().blend(1, TUNINGS) == {Path("1"): 1}


def test_the_mix_is_the_best_for_most_tokens_and_a_tie_does_not_pass(backbone):
    dev = {n: examples(backbone, "Arzt Blut.", size) for n, size in enumerate((9, 1, 0))}
    losses = {(9, 1): 2.0, (1, 1): 1.0, (9, 0.5): 1.5, (1, 0.5): 3.0, (9, 0): 1.5, (1, 0): 4.0}

    def judge(blend, part):
        return losses[len(part), max(blend.values(), default=0)]

    mix, trials = try_experts(TUNINGS, dev, {}, (Mix(), Mix(0.5, 0.2)), judge)

    assert mix == Mix(0.5, 0.2)
    assert [trial.won for trial in trials.values()] == [False, True, False]
    assert [trial.pairs for trial in trials.values()] == [9, 1, 0]


def test_an_expert_passes_on_text_like_its_own_and_fails_on_other_text(backbone, tmp_path):
    own = examples(backbone, "Arzt Blut Fieber.")
    recipe = Recipe(rate=1e-2, dropout=0.0)
    train(backbone, own, own, recipe, 15).tuning.save(tmp_path / "expert")
    dev = {0: own, 1: Examples.encode(KNOWN, backbone.codec)}
    tunings = dict.fromkeys(dev, tmp_path / "expert")
    trials = [
        try_experts({key: tunings[key]}, dev, {}, (Mix(),), partial(loss_of, backbone, Memo()))
        for key in dev
    ]
    assert [found[key].won for key, (_, found) in enumerate(trials)] == [True, False]


@pytest.mark.parametrize("method", ["lora", "full"])
def test_a_blend_is_the_weighted_sum_of_the_tunings_changes(backbone, method):
    def weights(model):
        return torch.cat([weight.detach().flatten() for weight in model.parameters()])

    none = examples(backbone, "Arzt.").where(np.zeros(len(KNOWN), bool))
    tunings = [
        train(backbone, examples(backbone, saying), none, Recipe(method, rate=1e-2), 3).tuning
        for saying in ("Arzt Blut.", "Preis Korb.")
    ]
    base = weights(backbone.load_model())
    first, second = (weights(tuning.apply(backbone.load_model())) - base for tuning in tunings)
    blended = apply_blend(backbone.load_model(), [(tunings[0], 0.75), (tunings[1], -0.5)])

    assert (first - second).abs().max() > 1e-3
    torch.testing.assert_close(weights(blended) - base, 0.75 * first - 0.5 * second)
