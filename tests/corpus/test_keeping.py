"""The stage that splits, with the audit's marks and with `split.keep`."""

from dataclasses import replace
from unittest.mock import Mock

import numpy as np
import pytest

from domainmt.corpus.fates import FATES
from domainmt.corpus.table import read_table, write_table
from domainmt.errors import InputError
from domainmt.pipeline import paths
from domainmt.pipeline.context import Context
from domainmt.pipeline.params import load_params
from domainmt.pipeline.stages import prepare
from domainmt.project.templates import template
from tests.corpus.test_prepare import documents

OLD, NEW = documents(100), documents(10, label="b")


@pytest.fixture
def run(tmp_path, monkeypatch):
    params = load_params(template(paths.PARAMS))
    monkeypatch.chdir(tmp_path)

    def run(pairs, bad=(), **split):
        write_table(pairs, paths.IMPORTED / "train.parquet")
        fates = [FATES.index("misaligned" if pair in bad else "train") for pair in pairs]
        np.save(paths.AUDIT, np.array(fates, np.uint8))
        own = replace(params, split=replace(params.split, **split))
        counts = prepare.run(Context("prepare", own, Mock(), paths.STATE))
        names = (*paths.PARTS, "pairs", "held_out")
        return counts, {name: list(read_table(paths.part_table(name))) for name in names}

    return run


def test_bad_pairs_leave_training_and_memory_but_not_the_test(run):
    (_, before), bad = run(OLD), OLD[::7]
    counts, after = run(OLD, bad)
    assert (after["dev"], after["test"]) == (before["dev"], before["test"])
    assert set(bad) & set(after["test"])
    for name in ("train", "pairs", "held_out"):
        assert after[name] == [pair for pair in before[name] if pair not in bad]
    assert counts["dropped"]["misaligned"] == len(before["train"]) - len(after["train"])


def test_new_pairs_reach_the_memory_and_change_no_byte_that_training_reads(run, caplog):
    run(OLD)
    tables = [paths.part_table(part) for part in paths.PARTS]
    before = [table.read_bytes() for table in tables]
    counts, after = run(OLD + NEW, keep=True)
    assert [table.read_bytes() for table in tables] == before
    assert set(after["pairs"] + after["held_out"]) == set(OLD + NEW)
    assert 0.05 < counts["new_in_train"] < 0.15
    assert "training is worth it" not in caplog.text
    run(OLD + documents(60, label="c"), keep=True)
    assert "training is worth it" in caplog.text


def test_kept_test_text_stays_out_of_the_memory_when_the_split_moves(run):
    _, before = run(OLD)
    _, after = run(OLD, keep=True, seed=1)
    assert after["test"] == before["test"]
    assert not set(after["pairs"]) & set(before["test"] + before["dev"])


def test_there_must_be_a_run_to_keep_and_it_must_be_of_this_corpus(run):
    with pytest.raises(InputError, match="no earlier run"):
        run(OLD, keep=True)
    _, before = run(OLD)
    with pytest.raises(InputError, match="are gone"):
        run(documents(100, label="other"), keep=True)
    assert list(read_table(paths.PAIRS)) == before["pairs"]
