import math
from unittest.mock import Mock

import pytest

from domainmt import memo
from domainmt.memo import Memo


@pytest.fixture
def work():
    return Mock(side_effect=lambda items: [[len(item), 0.1] for item in items])


def test_only_what_is_new_is_worked_out(tmp_path, work):
    assert Memo.open(tmp_path).map(work, ["a", "bb", "a"]) == [[1, 0.1], [2, 0.1], [1, 0.1]]
    assert Memo.open(tmp_path).map(work, ["ccc", "bb"]) == [[3, 0.1], [2, 0.1]]
    assert Memo.open(tmp_path).map(work, ["a"]) == [[1, 0.1]]
    assert [call.args[0] for call in work.call_args_list] == [["a", "bb"], ["ccc"]]


def test_other_causes_and_other_code_give_results_of_their_own(tmp_path, work, monkeypatch):
    Memo.open(tmp_path).map(work, ["a"])
    Memo.open(tmp_path).of("model").map(work, ["a"])
    Memo.open(tmp_path).map(work, ["a"], lambda item: (item, "steered"))
    monkeypatch.setattr(memo, "_code", lambda: "newer")
    Memo.open(tmp_path).map(work, ["a"])
    assert work.call_count == 4
    assert [file.name for file in tmp_path.iterdir()] == ["newer.sqlite"]


def test_a_damaged_file_costs_only_time(tmp_path, work):
    kept = Memo.open(tmp_path)
    kept.file.write_text("no database" * 99)
    assert kept.map(work, ["a"]) == [[1, 0.1]]


def test_a_result_that_is_no_number_comes_back(tmp_path):
    for _ in range(2):
        assert math.isnan(Memo.open(tmp_path).map(lambda _: [math.nan], ["a"])[0])
