from dataclasses import replace

import numpy as np
import pytest
import torch

from domainmt.compute.ranks import ALONE
from domainmt.engines.native.tiles import HAS_BYTES
from domainmt.training import learners
from domainmt.training.examples import Examples
from domainmt.training.native import learner
from domainmt.training.native.learner import NativeLearner
from domainmt.training.pytorch import TorchLearner
from domainmt.training.recipe import Recipe
from tests.tiny import FAMILIES, KNOWN, LAYOUTS, fused_model, odd_model, saved

RECIPE = Recipe(rank=3, scale=4, label_smoothing=0.1, dropout=0.0, precision="float32")
ROWS = np.arange(len(KNOWN))


def begun(backbone, recipe=RECIPE):
    """Both factors differ from zero, so that both have a gradient."""
    made = NativeLearner(backbone, recipe)
    made.flat += np.random.default_rng(0).normal(0, 0.02, len(made.flat))
    return made


def learned(made, examples):
    loss = sum(made.backward(examples, [ROWS], 7, 0))
    return loss, made.gradient


@pytest.mark.parametrize("name", [*FAMILIES, *(f"odd {layout}" for layout in LAYOUTS)])
def test_loss_and_gradients_are_those_of_autograd(untrained, name, tmp_path):
    if name in FAMILIES:
        backbone = untrained(name)
    else:
        backbone = saved(
            untrained("t5"), odd_model(name[4:], untrained("t5").codec), tmp_path / "m"
        )
    examples = Examples.encode(KNOWN, backbone.codec)
    ours, theirs = begun(backbone), TorchLearner(backbone, RECIPE)
    assert ours.snapshot().keys() == theirs.weights.keys()
    for key, factor in ours.snapshot().items():
        theirs.weights[key].data = torch.from_numpy(factor)
    theirs._model.train = lambda mode=False: torch.nn.Module.train(theirs._model, False)

    loss, flat = learned(ours, examples)
    assert loss == pytest.approx(sum(theirs.backward(examples, [ROWS], 7, 0)), rel=1e-4)
    assert ours.dev_loss(examples) == pytest.approx(theirs.dev_loss(examples), rel=1e-4)
    for layer in ours._network.layers.values():
        for key, found in layer.named(flat):
            expected = theirs.weights[key].grad.numpy()
            assert np.linalg.norm(found - expected) < 5e-3 * np.linalg.norm(expected), key


@pytest.mark.parametrize("tokens", [1e-3, 1e3], ids=["clipped", "unclipped"])
def test_updates_are_those_of_torchs_adam(untrained, tokens):
    backbone = untrained("t5")
    examples, ours = Examples.encode(KNOWN, backbone.codec), begun(backbone)
    theirs, start = TorchLearner(backbone, RECIPE), ours.flat.copy()
    weight = torch.nn.Parameter(torch.tensor(ours.flat))
    theirs.weights, theirs.optimizer.param_groups[0]["params"] = {"flat": weight}, [weight]
    for rate in (0.01, 0.03, 0.02):
        ours.backward(examples, [ROWS], tokens, 0)
        weight.grad = torch.tensor(ours.gradient)
        assert (weight.grad.norm() > 1) == (tokens < 1)
        ours.update(rate, ALONE)
        theirs.update(rate, ALONE)
    assert abs(ours.flat - start).max() > 0.03
    np.testing.assert_allclose(ours.flat, weight.detach(), atol=1e-5)


@pytest.mark.skipif(not HAS_BYTES, reason="needs AVX2")
@pytest.mark.parametrize("family", ["t5", "marian"])
def test_adapters_get_nearly_the_same_gradients_through_8_bit_layers(untrained, family):
    backbone = untrained(family)
    examples = Examples.encode(KNOWN, backbone.codec)
    exact_loss, exact = learned(begun(backbone), examples)
    made = begun(backbone, replace(RECIPE, precision="int8"))
    loss, rough = learned(made, examples)

    assert loss == pytest.approx(exact_loss, rel=0.01)
    assert 0 < np.linalg.norm(rough - exact) / np.linalg.norm(exact) < 0.2
    for layer in made._network.layers.values():
        for (key, error), (_, own) in zip(
            layer.named(rough - exact), layer.named(exact), strict=True
        ):
            assert 0 < np.linalg.norm(error) / np.linalg.norm(own) < 0.3, key


def test_threads_and_passes_only_share_out_the_work(untrained, monkeypatch):
    backbone = untrained("t5")
    examples, made = Examples.encode(KNOWN, backbone.codec), begun(backbone)
    monkeypatch.setattr(learner.hardware, "cores", lambda: 1)
    loss, whole = learned(made, examples)
    monkeypatch.setattr(learner.hardware, "cores", lambda: 3)
    monkeypatch.setattr(learner, "_FEWEST_TOKENS", 1)
    monkeypatch.setattr(learner, "_MOST_TOKENS", 5)
    shared_loss, shared = learned(made, examples)

    assert shared_loss == pytest.approx(loss)
    np.testing.assert_allclose(shared, whole, atol=1e-4)
    assert made.backward(examples, [], 7, 0) == [0]  # a rank may get no rows


@pytest.mark.skipif(not HAS_BYTES, reason="needs AVX2")
def test_what_it_cannot_do_is_left_to_torch(untrained, tmp_path, monkeypatch):
    monkeypatch.setattr("domainmt.compute.hardware.device", lambda: "cpu")
    backbone = untrained("t5")
    assert isinstance(learners.learner_for(backbone, RECIPE), NativeLearner)
    for change in ({"dropout": None}, {"dropout": 0.1}, {"method": "full"}):
        assert not learners.trains_natively(backbone, replace(RECIPE, **change))
    fused = saved(backbone, fused_model(backbone), tmp_path / "fused")
    assert not learners.trains_natively(fused, RECIPE)
