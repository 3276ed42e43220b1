"""From the corpus's tables to the ensembles that have a memory."""

import shutil
from dataclasses import replace
from unittest.mock import Mock

import pytest

from domainmt.corpus.table import write_table
from domainmt.pipeline import paths
from domainmt.pipeline.context import Context
from domainmt.pipeline.params import load_params
from domainmt.pipeline.stages import assemble, memory
from domainmt.project.templates import template
from domainmt.translation.ensemble import Ensemble
from tests.tiny import KNOWN

TRAIN, HELD_OUT = KNOWN[:8], KNOWN[8:]


@pytest.fixture
def build(trained, tmp_path, monkeypatch):
    """Runs both stages for the systems, and gives the figures of the memory."""
    params = load_params(template(paths.PARAMS))
    monkeypatch.chdir(tmp_path)
    shutil.copytree(trained("marian").location, paths.BASELINE)
    write_table(TRAIN, paths.PAIRS)
    write_table(HELD_OUT, paths.HELD_OUT_PAIRS)
    write_table(HELD_OUT[:1], paths.part_table("dev"))

    def build(*systems):
        for name in systems:
            (paths.EXPERTS / name).mkdir(parents=True)
        evaluate = replace(params.evaluate, against=systems[0])
        own = replace(params, systems=systems, evaluate=evaluate)
        figures = memory.run(Context("memory", own, Mock(), paths.STATE))
        assemble.run(Context("assemble", own, Mock(), paths.STATE))
        return figures

    return build


def stored(system, held_out):
    stores = Ensemble.load(paths.ENSEMBLES / system).memory(held_out).stores
    return [store[row] for store in stores for row in range(len(store))]


def test_held_out_pairs_are_stored_apart_from_those_that_a_scored_system_has(build):
    assert build("concat-memory") == {"train": 8, "held_out": 4}
    assert stored("concat-memory", held_out=False) == TRAIN
    assert stored("concat-memory", held_out=True) == TRAIN + HELD_OUT


def test_a_system_that_is_not_named_for_its_memory_holds_no_pairs(build):
    build("concat", "concat-memory")
    assert stored("concat", held_out=True) == []
    assert not list((paths.ENSEMBLES / "concat").rglob("*.parquet"))
