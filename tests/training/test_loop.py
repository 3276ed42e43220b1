from dataclasses import replace
from unittest.mock import Mock

import pytest
import torch

from domainmt.errors import InputError
from domainmt.training import loop, pytorch
from domainmt.training.budget import total_updates
from domainmt.training.examples import Examples
from domainmt.training.objective import summed_loss
from domainmt.training.pytorch import dev_loss
from domainmt.training.recipe import Recipe
from tests.tiny import KNOWN, corpus

RECIPE = Recipe(rank=4, rate=1e-2, batch_tokens=128, checks_per_epoch=4, dropout=0.1)
NATIVE = {"dropout": 0.0}


@pytest.fixture
def task(untrained):
    backbone = untrained("t5")
    return backbone, *(Examples.encode(corpus(size, seed=size), backbone.codec) for size in (10, 2))


@pytest.mark.parametrize(
    "changes", [{}, NATIVE, {"method": "full"}, {"precision": "bfloat16"}, {"accumulate": 2}]
)
def test_training_lowers_dev_loss_and_returns_the_weights_that_did(task, changes):
    (backbone, _, dev), recipe = task, replace(RECIPE, **changes)
    result = loop.train(*task, recipe, 12)
    merged = result.tuning.apply(backbone.load_model())

    assert [check.update for check in result.checks] == [0, 3, 6, 9, 12]
    assert result.best.dev_loss < result.checks[0].dev_loss - 0.1
    assert dev_loss(merged, backbone.codec, dev, recipe) == pytest.approx(
        result.best.dev_loss, abs=0.02
    )


@pytest.mark.parametrize("select_by", ["loss", "bleu"])
@pytest.mark.parametrize("changes", [{}, NATIVE])
def test_harmful_training_stops_early_and_is_not_kept(trained, select_by, changes):
    backbone = trained("t5")
    wrong = [pair._replace(tgt=pair.src) for pair in corpus(10)]
    examples, dev = (Examples.encode(pairs, backbone.codec) for pairs in (wrong, KNOWN))
    recipe = replace(RECIPE, rate=3e-2, checks_per_epoch=10, patience=2, select_by=select_by)
    result = loop.train(backbone, examples, dev, replace(recipe, **changes), 100)

    assert [check.update for check in result.checks] == [0, 10, 20]
    assert result.best.update == 0
    assert select_by == "loss" or result.best.dev_bleu > 60 > result.checks[-1].dev_bleu
    torch.testing.assert_close(
        result.tuning.apply(backbone.load_model()).state_dict(), backbone.load_model().state_dict()
    )


def test_without_dev_text_the_last_checkpoint_is_kept(task):
    backbone, examples, _ = task
    assert (
        loop.train(backbone, examples, Examples.encode([], backbone.codec), RECIPE, 5).best.update
        == 5
    )


@pytest.mark.parametrize("changes", [{}, NATIVE, {"method": "full"}])
def test_a_killed_run_resumes_to_the_result_of_an_unbroken_one(
    task, changes, tmp_path, monkeypatch
):
    recipe, state_file, steps = replace(RECIPE, **changes), tmp_path / "state", []
    unbroken = loop.train(*task, recipe, 12)
    monkeypatch.setattr(loop, "_SECONDS_BETWEEN_SAVES", 0)
    monkeypatch.setattr(loop, "_MAX_SHARE_SAVING", float("inf"))

    def kill(check):
        if check.update == 9:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        loop.train(*task, recipe, 12, state_file=state_file, on_check=kill)
    step = loop._Run.step
    monkeypatch.setattr(loop._Run, "step", lambda *given: steps.append(step(*given)))
    resumed = loop.train(*task, recipe, 12, state_file=state_file)

    assert len(steps) == 4
    assert resumed.checks == unbroken.checks
    torch.testing.assert_close(resumed.tuning.tensors, unbroken.tuning.tensors, atol=0, rtol=0)


@pytest.mark.parametrize("epochs", [0, 0.5, 1, 1.5])
def test_the_first_epoch_is_handed_over_or_the_end_of_a_shorter_run(task, epochs):
    backbone, examples, _ = task
    recipe = replace(RECIPE, schedule="constant", warmup=0, batch_tokens=256, accumulate=2)
    no_dev, given = Examples.encode([], backbone.codec), []
    whole, first = (total_updates(examples, replace(recipe, epochs=e)) for e in (epochs, 1))
    loop.train(backbone, examples, no_dev, recipe, whole, on_first_epoch=given.append)
    expected = loop.train(backbone, examples, no_dev, recipe, min(whole, first)).tuning

    assert [tuning.scale for tuning in given] == [recipe.scale]
    torch.testing.assert_close(given[0].tensors, expected.tensors, atol=0, rtol=0)


def test_a_damaged_state_file_means_starting_again(task, tmp_path):
    (tmp_path / "state").write_bytes(b"cut short")
    resumed = loop.train(*task, RECIPE, 4, state_file=tmp_path / "state")
    assert resumed.checks == loop.train(*task, RECIPE, 4).checks


def test_the_state_of_another_kind_of_learner_means_starting_again(task, tmp_path):
    loop.train(*task, replace(RECIPE, **NATIVE), 4, state_file=tmp_path / "state")
    resumed = loop.train(*task, RECIPE, 4, state_file=tmp_path / "state")
    assert resumed.checks == loop.train(*task, RECIPE, 4).checks


@pytest.mark.parametrize("changes", [{"method": "full"}, NATIVE, NATIVE | {"precision": "int8"}])
def test_divergence_is_named(task, changes):
    with pytest.raises(InputError, match=r"diverged.*learning rate"):
        loop.train(*task, replace(RECIPE, rate=1e38, **changes), 40)


def test_a_gpu_that_runs_out_of_memory_makes_the_same_updates_in_pieces(task, monkeypatch):
    recipe = replace(RECIPE, method="full", rate=1e-3, dropout=0.0, checks_per_epoch=1)
    failures = []
    roomy = loop.train(*task, recipe, 4)

    def run_out(_):
        failures.append(1)
        raise torch.OutOfMemoryError

    def cramped_loss(model, codec, sources, targets, smoothing):
        """It fails at the end of the backward pass, when other gradients are already added."""
        if len(sources) > 3 and not model.training:
            run_out(None)
        if len(sources) > 3:
            first = model.get_encoder().block[0]
            with first.register_forward_pre_hook(
                lambda _, given: given[0].register_hook(run_out) and None
            ):
                return summed_loss(model, codec, sources, targets, smoothing)
        return summed_loss(model, codec, sources, targets, smoothing)

    monkeypatch.setattr(pytorch, "summed_loss", cramped_loss)
    cramped = loop.train(*task, recipe, 4)

    assert failures
    assert cramped.checks[-1].train_loss == pytest.approx(roomy.checks[-1].train_loss, rel=1e-5)
    assert cramped.checks[-1].dev_loss == pytest.approx(roomy.checks[-1].dev_loss, rel=1e-5)


def test_a_model_too_large_for_the_gpu_is_named(task, monkeypatch):
    monkeypatch.setattr(torch.optim.Adam, "step", Mock(side_effect=torch.OutOfMemoryError))
    with pytest.raises(InputError, match="does not hold the model"):
        loop.train(*task, RECIPE, 1)
