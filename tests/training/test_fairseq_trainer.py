import csv
import sys
from contextlib import chdir
from dataclasses import replace
from importlib.util import find_spec

import pytest
import torch

from domainmt.engines.base import Search
from domainmt.engines.conversion import converted
from domainmt.engines.ctranslate import CTranslateEngine
from domainmt.engines.pytorch import TorchEngine
from domainmt.errors import InputError
from domainmt.models.backbone import Backbone
from domainmt.models.tuning import Tuning
from domainmt.pipeline import paths
from domainmt.pipeline.runner import run_stage
from domainmt.training import fairseq_trainer
from domainmt.training.examples import Examples
from domainmt.training.fairseq_trainer import require_fairseq, train_with_fairseq
from domainmt.training.pytorch import dev_loss
from domainmt.training.recipe import Recipe
from domainmt.training.schedules import learning_rate
from tests.fairseq_peer import VARIANTS
from tests.projects import CHECKOUT, make_project, set_params, sh
from tests.tiny import KNOWN, corpus

RECIPE = Recipe(method="full", batch_tokens=128, epochs=2, label_smoothing=0.1, dropout=0.1)


def real(test):
    absent = pytest.mark.skipif(not find_spec("fairseq"), reason=f"run `{fairseq_trainer.INSTALL}`")
    return pytest.mark.slow(absent(test))


@pytest.mark.parametrize(
    ("family", "changes", "named"),
    [
        ("marian", {}, "backbone.name"),
        ("scratch", {"method": "lora"}, "baseline.method"),
        ("scratch", {"precision": "bfloat16"}, "baseline.precision"),
        ("scratch", {"schedule": "plateau"}, "baseline.checks_per_epoch"),
        ("scratch", {}, "pip install --no-deps fairseq==0.12.2 bitarray"),
    ],
)
def test_what_stands_in_fairseqs_way_is_named(untrained, family, changes, named, monkeypatch):
    monkeypatch.setattr(fairseq_trainer, "find_spec", lambda _: None)
    with pytest.raises(InputError, match=named):
        require_fairseq(untrained(family), replace(RECIPE, **changes))


def test_a_failure_shows_its_last_line_and_the_log(tmp_path):
    command = [sys.executable, "-c", "print('starting'); raise MemoryError('too large')"]
    with pytest.raises(InputError, match=r"status 1: MemoryError: too large.*fairseq\.log"):
        list(fairseq_trainer._run(command, tmp_path / "fairseq.log"))
    assert "Traceback" in (tmp_path / "fairseq.log").read_text()


@pytest.fixture(scope="module")
def checkpoints(tmp_path_factory):
    folder = tmp_path_factory.mktemp("fairseq")
    sh(CHECKOUT, sys.executable, "-m", "tests.fairseq_peer", folder)
    return folder


@real
@pytest.mark.parametrize("variant", VARIANTS)
def test_ids_logits_and_greedy_output_are_fairseqs(checkpoints, variant, tmp_path):
    imported = Backbone(str(checkpoints / variant / "checkpoint_last.pt"), "en", "de")
    imported.save(imported.load_model(), tmp_path / "saved")
    backbone = Backbone.open(tmp_path / "saved")
    model, codec = backbone.load_model(), backbone.codec
    expected = torch.load(checkpoints / variant / "expected.pt")
    sources = codec.encode_source([pair.src for pair in KNOWN])

    for pair, source, theirs in zip(KNOWN, sources, expected, strict=True):
        assert [source] == theirs["source"].tolist()
        assert codec.encode_target([pair.tgt]) == theirs["target"].tolist()
        logits = model(theirs["source"], decoder_input_ids=theirs["target"].roll(1)).logits
        torch.testing.assert_close(
            logits[..., : theirs["logits"].shape[-1]], theirs["logits"], atol=1e-4, rtol=0
        )
    folder = converted(variant, backbone.load_model, codec, "float32")
    greedy = [theirs["greedy"] for theirs in expected]
    assert len(set(greedy)) > 1
    for engine in (TorchEngine(model, codec), CTranslateEngine(folder, codec, "cpu", "float32")):
        assert codec.decode([found[0] for found in engine.search(sources, Search(1))]) == greedy


@real
def test_a_killed_run_resumes_to_the_result_of_an_unbroken_one(untrained, tmp_path):
    backbone, firsts = untrained("scratch"), []
    examples, dev = (Examples.encode(corpus(size, seed=size), backbone.codec) for size in (8, 2))
    recipe = replace(RECIPE, epochs=3)

    def run(name, **hooks):
        hooks["on_first_epoch"] = firsts.append
        return train_with_fairseq(backbone, examples, dev, recipe, 30, tmp_path / name, **hooks)

    def kill(check):
        if check.update == 20:
            raise KeyboardInterrupt

    unbroken = run("unbroken")
    with pytest.raises(KeyboardInterrupt):
        run("killed", on_check=kill)
    resumed = run("killed")

    assert [check.update for check in unbroken.checks] == [0, 5, 10, 15, 20, 25, 30]
    for check in unbroken.checks[1:-1]:
        assert check.rate == pytest.approx(learning_rate(recipe, check.update, 30, []), abs=1e-4)
    assert "Loaded checkpoint" in (tmp_path / "killed" / "fairseq.log").read_text()
    assert resumed.checks == unbroken.checks == run("killed").checks
    torch.testing.assert_close(resumed.tuning.tensors, unbroken.tuning.tensors, atol=0, rtol=0)
    torch.testing.assert_close(firsts[0].tensors, firsts[1].tensors, atol=0, rtol=0)
    first, best = (
        dev_loss(tuning.apply(backbone.load_model()), backbone.codec, dev, recipe)
        for tuning in (firsts[0], unbroken.tuning)
    )
    assert unbroken.checks[0].dev_loss > first > best
    assert best == pytest.approx(unbroken.best.dev_loss, abs=1e-3)


@real
def test_an_imported_model_trains_on_from_its_weights_with_no_dev(checkpoints, tmp_path):
    backbone = Backbone(str(checkpoints / "both-norms" / "checkpoint_last.pt"), "en", "de")
    examples, no_dev = (Examples.encode(pairs, backbone.codec) for pairs in (KNOWN, []))
    recipe = replace(RECIPE, rate=1e-4, schedule="constant", batch_tokens=4)
    result = train_with_fairseq(backbone, examples, no_dev, recipe, 3, tmp_path)
    before = {name: own.detach().numpy() for name, own in backbone.load_model().named_parameters()}

    assert result.best.update == 3
    tensors = result.tuning.tensors
    assert any((new != before[name]).any() for name, new in tensors.items())
    torch.testing.assert_close(result.tuning.tensors, before, atol=1e-3, rtol=0)


@real
def test_the_pipeline_trains_from_scratch_with_fairseq(untrained, tmp_path):
    import mlflow

    root = make_project(tmp_path, untrained("scratch"))
    sizes = {"encoder_layers": 2, "decoder_layers": 1, "width": 32, "feed_forward": 64}
    set_params(root, {"backbone": {"name": "scratch"}, "scratch": sizes})
    recipe = {"trainer": "fairseq", "schedule": "plateau", "select_by": "bleu", "rate": 1e-2}
    with chdir(root):
        for stage in ("import", "audit", "prepare", "backbone"):
            run_stage(stage)
        set_params(root, {"baseline": {"method": "lora"}})
        with pytest.raises(InputError, match="only random weights"):
            run_stage("baseline")
        set_params(root, {"baseline": {**recipe, "method": "full"}})
        run_stage("baseline")

    with (root / paths.PLOTS / "baseline.csv").open() as file:
        losses = [float(row["dev_loss"]) for row in csv.DictReader(file)]
    client = mlflow.MlflowClient(f"sqlite:///{root / 'mlflow.db'}")
    runs = client.search_runs([each.experiment_id for each in client.search_experiments()])
    curves = {
        key: [point.value for point in client.get_metric_history(run.info.run_id, key)]
        for run in runs
        for key in run.data.metrics
    }
    assert len(losses) >= 5 and losses[-1] < losses[0] - 1
    assert pytest.approx(losses, abs=1e-4) in curves.values()
    assert any(key.endswith("dev_bleu") for key in curves)
    Tuning.load(root / paths.FIRST_EPOCH).apply(Backbone.open(root / paths.BACKBONE).load_model())
