"""Which system `promote` picks, and on which text it faces the champion. No model is run."""

import hashlib
import shutil
import uuid
from dataclasses import replace
from types import SimpleNamespace
from unittest import mock

import numpy as np
import pytest
import sacrebleu
from dvc.repo import Repo

from domainmt.corpus.hashing import hash_column
from domainmt.corpus.table import write_table
from domainmt.engines.settings import Decoding
from domainmt.pipeline import paths
from domainmt.storage import digest, write_text
from domainmt.text.pair import Pair
from domainmt.text.segment import Translation
from domainmt.tracking import registry
from domainmt.tracking.runs import Pipeline, stage_run
from domainmt.translation.outputs import write_outputs
from tests.projects import CHECKOUT

PAIRS = [Pair(f"This is line {n} of ours.", f"Das ist unsere Zeile {n} hier.") for n in range(60)]
PARAMS = {
    "languages": {"tgt": "de"},
    "evaluate": {"resamples": 100, "seed": 1},
    "ensemble": {"loaded": 2},
}
DECODING = replace(
    Decoding(),
    beam=3, length_penalty=0.6, copy_penalty=1.2, margin=2.0, shortlist=False, engine="torch",
)  # fmt: skip


def knowing(known, pairs):
    return [pair.tgt if pair in known else "Das ist nicht gut." for pair in pairs]


@pytest.fixture
def finish(store, monkeypatch):
    """Records a run whose systems each translate the pairs that they know, and no others."""
    root = store.root
    for name in (paths.PARAMS, paths.PIPELINE):
        shutil.copy(CHECKOUT / name, root)
    monkeypatch.chdir(root)

    def finish(dev, systems, train=PAIRS[-1:], hashes=True):
        name, table = str(uuid.uuid4()), root / paths.part_table("train")
        write_table(dev, root / paths.part_table("dev"))
        write_table(train, table)
        inputs = {paths.part_table("train").as_posix(): hashlib.md5(table.read_bytes()).hexdigest()}
        pipeline = Pipeline(root, store.name, name, PARAMS, {})
        with (
            mock.patch("domainmt.tracking.provenance.pipeline_id", lambda: name),
            stage_run(pipeline, "register", {}, False) as run,
        ):
            for system, known in systems.items():
                outputs = knowing(known, dev)
                bleu = sacrebleu.corpus_bleu(outputs, [[pair.tgt for pair in dev]]).score
                run.parent.adopt("evaluate", inputs, {"dev": {system: {"bleu": bleu, "chrf": 0}}})
                write_outputs(root / "dev.jsonl", map(Translation, outputs))
                run.parent.log_files(root / "dev.jsonl", f"translations/{system}")
                write_text(root / "ensemble" / "name", f"{name} {system}")
                if system != "oracle":
                    run.parent.log_ensembles({system: root / "ensemble"}, DECODING)
            if hashes:
                np.save(root / "train-sources.npy", hash_column(table, "src"))
                run.parent.log_files(root / "train-sources.npy")
            run.parent.set_tags({"dev": digest(root / paths.part_table("dev"))})

    return finish


@pytest.fixture
def champion_knows(monkeypatch):
    """What the champion translates well when it is run again."""
    known = []

    def translator(folder, decoding, loaded):
        assert (decoding, loaded) == (DECODING, 2)
        by_source = {pair.src: pair for pair in PAIRS}
        return lambda shard: (
            [
                SimpleNamespace(text=t)
                for t in knowing(known, [by_source[s.text] for s in shard.segments])
            ],
            [],
        )

    monkeypatch.setattr("domainmt.translation.shards.ShardTranslator", translator)
    return known


@pytest.mark.parametrize(
    ("lines", "winner", "routing"),
    [
        ({"concat-cont": 15, "routed-sentence": 10, "oracle": 20}, "concat-cont", "-"),
        ({"concat-cont": 10, "routed-sentence": 10}, "concat-cont", "+0.00"),
        ({"concat-cont": 10, "routed-sentence": 15}, "routed-sentence", "+"),
    ],
)
def test_the_best_that_can_serve_is_promoted(cli, store, finish, lines, winner, routing):
    finish(PAIRS[:20], {system: PAIRS[:count] for system, count in lines.items()})
    _, gave, *rest = cli("promote").out.splitlines()

    assert registry.champion(store).tags["system"] == winner
    assert gave.startswith(f"Routing gave {routing}")
    assert gave.endswith("on dev: routed-sentence against concat-cont.")
    assert "training pairs" not in str(rest)


def test_a_memory_is_disclosed_and_is_not_credited_to_routing(cli, finish):
    lines = {"concat": 5, "concat-memory": 18, "routed-document-memory": 16}
    finish(PAIRS[:20], {system: PAIRS[:count] for system, count in lines.items()})
    candidate, contains, gave, *_ = cli("promote").out.splitlines()

    assert candidate.startswith("Candidate: concat-memory ")
    assert "contains the text of the training pairs" in contains
    assert gave.startswith("Routing gave -")
    assert gave.endswith("routed-document-memory against concat-memory.")


@pytest.mark.parametrize("record", ["hashes", "DVC's cache", "none"])
def test_a_champion_is_not_judged_on_its_training_text(cli, store, finish, champion_knows, record):
    """It knows 30 of the new dev lines by heart, and none of the other 10. Its rival knows 5."""
    finish(PAIRS[:10], {"concat": []}, train=PAIRS[10:40], hashes=record == "hashes")
    champion_knows += PAIRS[10:40]
    cli("promote")
    if record == "DVC's cache":
        table = store.root / paths.part_table("train")
        md5 = hashlib.md5(table.read_bytes()).hexdigest()
        Repo.init(str(store.root), no_scm=True).close()
        (folder := store.root / ".dvc/cache/files/md5" / md5[:2]).mkdir(parents=True)
        shutil.copy(table, folder / md5[2:])
    finish(PAIRS[10:50], {"concat": PAIRS[45:50]})
    said = cli("promote").out

    if record == "none":
        assert "No fair comparison." in said and "Not promoted" in said
        said = cli("promote", "--force").out
    else:
        assert "Left out: 30 of 40 lines" in said
    assert "is now version 2" in said


def test_a_champion_that_trained_on_all_of_dev_yields_only_to_force(cli, finish):
    finish(PAIRS[:10], {"concat": []}, train=PAIRS[10:])
    cli("promote")
    finish(PAIRS[10:20], {"concat": PAIRS}, train=PAIRS[:10])

    assert "trained on every dev line" in cli("promote").out
    assert "is now version 2" in cli("promote", "--force").out
