import random

import pytest

from domainmt.evaluation.overlap import ngram_overlap


def test_a_case_worked_out_on_paper():
    # Types: the cat sat down dog | the-cat cat-sat sat-down the-dog dog-sat
    # | the-cat-sat cat-sat-down the-dog-sat | the-cat-sat-down
    pretraining = ["The cat sat down.", "the dog sat"]
    domains = {
        "pets": ["A cat sat down, the cat!", "dog"],
        "across sentences": ["the", "cat"],
        "empty": [],
    }
    assert ngram_overlap(domains, pretraining) == {
        "pets": pytest.approx([100, 60, 100 / 3, 0]),
        "across sentences": [40, 0, 0, 0],
        "empty": [0, 0, 0, 0],
    }


def test_text_without_spaces_goes_by_character():
    assert ngram_overlap({"a": ["医生来"]}, ["医生给药"], 2) == {"a": pytest.approx([50, 100 / 3])}


def test_streamed_hashes_agree_with_sets_of_tuples(monkeypatch):
    monkeypatch.setattr("domainmt.evaluation.overlap._SENTENCES_AT_ONCE", 7)
    rng = random.Random(0)
    domain, pretraining = (
        [rng.choices("abcdefgh", k=rng.randrange(9)) for _ in range(200)] for _ in range(2)
    )

    def types(rows, n):
        return {tuple(row[at : at + n]) for row in rows for at in range(len(row) - n + 1)}

    expected = [
        100 * len(types(domain, n) & types(pretraining, n)) / len(types(pretraining, n))
        for n in (1, 2, 3, 4)
    ]
    assert ngram_overlap({"d": map(" ".join, domain)}, map(" ".join, pretraining))["d"] == expected
