"""`kill -9` in every stage, through real DVC."""

import random
import shutil

import pytest

from domainmt.tracking.candidates import rank_candidates
from domainmt.tracking.delivery import deliver
from domainmt.tracking.journal import waiting_records
from domainmt.tracking.store import Store
from tests.projects import sh
from tests.team.watching import repro

pytestmark = pytest.mark.slow


def results(root):
    return {path.name: path.read_text() for path in (root / "results").glob("*/[!.]*")}


def test_a_run_killed_in_each_stage_ends_as_an_unbroken_one(first_run, env, tmp_path):
    root, env = tmp_path / "project", env | {"DOMAINMT_CACHE": str(tmp_path / "cache")}
    sh(tmp_path, "git", "clone", "-q", str(first_run.root), str(root))
    sh(root, "git", "checkout", "-q", first_run.commit)
    shutil.copytree(first_run.root / "data", root / "data")

    # In CPU time, which a busy machine does not stretch. The first half goes on imports.
    rng = random.Random(0)
    moments = {stage: rng.uniform(0.5, 0.95) * time for stage, time in first_run.seconds.items()}
    moments["register"] *= 2  # this time there is a store to make and to deliver to

    def due(stage, seconds):
        return seconds >= moments.get(stage, float("inf"))

    options = []
    while moments:
        ran, _, killed = repro(root, env, *options, stop=due)
        moments.pop(killed, None)
        missed = [stage for stage in ran if stage in moments]  # they were quicker this time
        for stage in missed:
            moments[stage] = 0.8 * ran[stage]
        unreached = [] if killed or options else list(moments)
        again = missed or unreached
        options = ["--force", "--single-item", again[0]] if again else []
    repro(root, env)
    deliver(root)  # a stage that ran again has left its record, if DVC then skipped `register`

    store = Store(root, "domainmt")
    statuses = [run.info.status for run in store.runs("")]
    assert results(root) == results(first_run.root)
    assert (root / "dvc.lock").read_text() == (first_run.root / "dvc.lock").read_text()
    assert waiting_records(root) == []
    assert set(statuses) == {"FINISHED", "KILLED"}
    assert {each.system for each in rank_candidates(store, None)} == {"concat", "routed-sentence"}
