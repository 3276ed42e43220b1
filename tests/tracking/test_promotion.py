import json
from types import SimpleNamespace

import mlflow
import pandas as pd
import pytest

from domainmt.errors import InputError
from domainmt.evaluation.significance import Estimate
from domainmt.tracking import registry
from domainmt.tracking.candidates import Candidate
from domainmt.tracking.promotion import Rules, above_floor, decide
from domainmt.tracking.store import Store
from tests import tiny
from tests.projects import make_project, run_in_process, set_params


@pytest.mark.parametrize(
    ("gain", "p_value", "rules", "moves", "reason"),
    [
        (0.2, 0.4, Rules(), True, "+0.20 BLEU (p = 0.400) on dev."),
        (0.0, 1.0, Rules(), False, "no gain"),
        (-2.0, 0.001, Rules(significant=True), False, "no gain"),
        (0.2, 0.01, Rules(min_gain=0.5), False, "less than --min-gain 0.5"),
        (0.9, 0.06, Rules(significant=True), False, "not significant"),
        (0.9, None, Rules(significant=True), False, "too little text"),
        (0.9, 0.04, Rules(0.5, significant=True), True, "+0.90"),
        (-2.0, 0.001, Rules(force=True), True, "promoted by --force"),
    ],
)
def test_the_rules(gain, p_value, rules, moves, reason):
    decision = decide(Estimate(30, gain=gain, p_value=p_value), "version 1", rules)
    assert decision[0] is moves
    assert reason in decision[1]


def test_the_floor_passes_over_candidates_that_forgot_or_had_other_general_text():
    def candidate(bleu, text="today"):
        data = SimpleNamespace(tags={"general_test": text}, metrics={"general_test.s.bleu": bleu})
        return Candidate(SimpleNamespace(data=data), "s")

    def outcome(**rules):
        found, admitted, _ = above_floor(ranked, "today", Rules(**rules))
        return ranked.index(found), admitted

    ranked = [candidate(90, "earlier"), candidate(10), candidate(20), candidate(30)]
    assert [outcome(min_general=n) for n in (5, 20, 40)] == [(1, True), (2, True), (1, False)]
    assert outcome(min_general=40, force=True) == (1, True)
    with pytest.raises(InputError, match="current general test text"):
        above_floor(ranked, "tomorrow", Rules(min_general=5))


def test_an_empty_registry(cli, untrained, tmp_path, monkeypatch):
    monkeypatch.chdir(make_project(tmp_path, untrained("t5")))
    assert cli("runs")[:2] == (
        0,
        "No finished run has a model yet. `dvc repro` makes one.\n",
    )
    for command, message in [
        (["promote"], "no finished run has a model that can serve"),
        (["rollback"], "no champion to roll back"),
        (["translate"], "no champion for 'domainmt'. Run `dvc repro`"),
        (["translate", "--model", "models:/domainmt/7"], "cannot fetch the model"),
        (["dropped"], "has not been prepared"),
    ]:
        ran = cli(*command)
        assert ran.code == 2
        assert message in ran.err


@pytest.mark.slow
def test_promotions_and_rollbacks_as_models_and_data_change(cli, untrained, tmp_path, monkeypatch):
    general = [pair._replace(src=f"{pair.src} too", label="general") for pair in tiny.KNOWN[::3]]
    tiny.write_corpus(tmp_path / "corpus", general)
    root = make_project(tmp_path, untrained("marian"))
    store = Store(root, "domainmt")
    monkeypatch.chdir(root / "data")  # commands find the project from any folder in it

    systems = ["concat", "oracle", "random", "routed-document"]
    set_params(root, {"systems": systems, "data": {"general_test": ["data/general.tsv"]}})
    run_in_process(root)
    [run] = store.runs("tags.dev LIKE '%'")
    assert all(f"general_test.{name}.chrf" in run.data.metrics for name in systems)
    assert "none reaches --min-general 100" in cli("promote", "--min-general", 100).out
    assert "There was no champion." in cli("promote", "--min-general", 0).out
    assert "champion already" in cli("promote", "--force").out
    first = registry.champion(store)
    dev = {name: run.data.metrics[f"dev.{name}.bleu"] for name in ("concat", "routed-document")}
    assert first.tags["system"] == max(dev, key=dev.get)
    assert first.tags["best_single"] == "concat"
    assert first.tags["dvc.data"] in (root / "data.dvc").read_text()
    assert first.tags["git.changed"] == "params.yaml"

    # A better model, and a larger dev text, some of which the champion trained on.
    set_params(root, {"split": {"dev_share": 0.2, "max_dev": None}})
    set_params(
        root, {"systems": ["concat", "routed-sentence"], "baseline": {"epochs": 40, "rate": 5e-3}}
    )
    run_in_process(root)
    better, _, stale, _ = json.loads(cli("runs", "--json").out)
    assert (better["current_dev"], stale["current_dev"], stale["champion"]) == (True, False, True)
    assert "not scored on the current dev" in cli("promote", "--run", stale["run"][:8]).err
    assert "Not promoted" in cli("promote", "--min-gain", "100").out
    promoted = cli("promote")
    second = registry.champion(store)
    assert "the champion translates it again" in promoted.err
    assert "which the champion trained on" in promoted.out
    assert int(second.version) == 2
    assert second.tags["reason"] in promoted.out
    assert float(second.tags["gain_on_best_single"]) == pytest.approx(
        better["gain_on_best_single"], abs=0.02
    )

    # A worse one is not picked, however good its test score, and wins only by force.
    set_params(root, {"baseline": {"epochs": 1}})
    run_in_process(root)
    worse = json.loads(cli("runs", "--json").out)[2]["run"]
    store.client.log_metric(worse, "test.routed-sentence.bleu", 100)
    assert "champion already" in cli("promote").out
    refused = cli("promote", "--run", worse)
    assert "no gain" in refused.out
    assert "again" not in refused.err
    assert "now version 3" in cli("promote", "--run", worse, "--force").out

    for restored in (2, 1):
        assert f"The champion is version {restored} again." in cli("rollback").out
        assert int(registry.champion(store).version) == restored
    assert "no champion now" in cli("rollback").out
    assert registry.champion(store) is None


@pytest.mark.parametrize(
    "family",
    [pytest.param(f, marks=[] if f == "marian" else pytest.mark.slow) for f in tiny.FAMILIES],
)
def test_each_family_goes_through_training_the_engine_and_the_registry(
    cli, trained, family, tmp_path, monkeypatch
):
    root = make_project(tmp_path, trained(family))
    rows = "".join(f"{pair.src}\t{pair.tgt}\n" for pair in tiny.KNOWN)
    (root / "data" / "dev.tsv").write_text("en\tde\n" + rows)
    set_params(root, {"data": {"dev": ["data/dev.tsv"]}, "baseline": {"rate": 1e-4, "epochs": 1}})
    run_in_process(root)
    monkeypatch.chdir(root)
    cli("promote")
    ran = cli("translate", stdin="\n".join(pair.src for pair in tiny.KNOWN).encode())
    model = mlflow.pyfunc.load_model("models:/domainmt@champion")
    predicted = model.predict(pd.DataFrame({"text": [pair.src for pair in tiny.KNOWN]}))

    assert "Decoding with the native engine" in ran.err
    assert ran.out.splitlines() == predicted["text"].tolist()
    assert sum(predicted["text"] == [pair.tgt for pair in tiny.KNOWN]) >= 10
    assert {json.loads(line)["rule"] for line in cli("dropped").out.splitlines()} >= {"overlap"}
