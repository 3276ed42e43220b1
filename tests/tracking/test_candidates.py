"""Two runs on one dev text, of which the worse has the better test score. No model is run."""

from unittest import mock

from domainmt.corpus.table import write_table
from domainmt.engines.settings import Decoding
from domainmt.storage import digest, write_text
from domainmt.text.pair import Pair
from domainmt.text.segment import Translation
from domainmt.tracking import registry
from domainmt.tracking.candidates import rank_candidates
from domainmt.tracking.embedded import champion_folder
from domainmt.tracking.packaging import fetch_model
from domainmt.tracking.promotion import Rules, promote
from domainmt.tracking.runs import Pipeline, stage_run
from domainmt.translation.outputs import write_outputs

DEV = [Pair(f"This is line {n} of ours.", f"Das ist unsere Zeile {n} hier.") for n in range(10)]
PARAMS = {"languages": {"tgt": "de"}, "evaluate": {"resamples": 100, "seed": 1}}


def finish(store, table, right):
    """Records a run that gets so many dev lines right."""
    root, name = store.root, f"right-{right}"
    outputs = [pair.tgt if row < right else "Das ist nicht gut." for row, pair in enumerate(DEV)]
    scores = {"dev": {"concat": {"bleu": 10 * right}}, "test": {"concat": {"bleu": 100 / right}}}
    write_outputs(root / "dev.jsonl", map(Translation, outputs))
    write_text(root / "ensemble" / "name", name)
    with (
        mock.patch("domainmt.tracking.provenance.pipeline_id", lambda: name),
        stage_run(Pipeline(root, store.name, name, PARAMS, {}), "register", {}, True) as run,
    ):
        run.parent.adopt("evaluate", {}, scores)
        run.parent.log_files(root / "dev.jsonl", "translations/concat")
        run.parent.log_ensembles({"concat": root / "ensemble"}, Decoding())
        run.parent.set_tags({"dev": digest(table)})


def test_dev_text_alone_ranks_the_runs_and_decides_who_replaces_whom(store, tmp_path):
    write_table(DEV, table := tmp_path / "dev.parquet")
    for right in (8, 3):
        finish(store, table, right)
    better, worse = rank_candidates(store, digest(table))
    assert (better.dev_score(), worse.dev_score()) == (80, 30)

    outcomes = [promote(store, table, Rules(), run) for run in (worse.run_id, None, worse.run_id)]
    assert [outcome.version for outcome in outcomes] == ["1", "2", None]
    assert "which is no gain" in outcomes[-1].reason
    assert registry.champion(store).run_id == better.run_id


def test_the_champion_is_found_without_mlflow_where_mlflow_finds_it(store, tmp_path, monkeypatch):
    def found():
        return champion_folder(store.root, store.name)

    write_table(DEV, table := tmp_path / "dev.parquet")
    assert (found(), champion_folder(tmp_path, store.name)) == (None, None)
    assert not (tmp_path / "mlflow.db").exists()
    for version, right in enumerate((3, 8), 1):
        finish(store, table, right)
        promote(store, table, Rules())
        assert found() == fetch_model(store, f"models:/domainmt/{version}")
    registry.rollback(store)
    assert found() == fetch_model(store, "models:/domainmt/1")
    assert champion_folder(store.root, "other") is None
    with monkeypatch.context() as patch:
        patch.setenv("MLFLOW_TRACKING_URI", f"sqlite:///{tmp_path / 'team.db'}")
        assert found() is None
    store.client.delete_logged_model(registry.model_id_of(registry.champion(store)))
    assert found() is None
