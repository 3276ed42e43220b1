import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from domainmt.corpus.table import BATCH_ROWS, write_table
from domainmt.evaluation.significance import Estimate
from domainmt.report.changes import differences
from domainmt.report.charts import Axis
from domainmt.report.rows import Labels, read_sources
from domainmt.report.verdict import sentence
from domainmt.text.pair import Pair


@pytest.mark.parametrize(
    ("gain", "p_value", "expected"),
    [
        (0.8, 0.02, "Routing beat one model by 0.80 BLEU, a significant difference (p = 0.020)."),
        (
            -2,
            0.0005,
            "Routing lost to one model by 2.00 BLEU, a significant difference (p < 0.001).",
        ),
        (
            0.3,
            0.2,
            "did not beat one model: it is 0.30 BLEU ahead, which may be chance (p = 0.200).",
        ),
        (
            -0.3,
            0.2,
            "did not beat one model: it is 0.30 BLEU behind, which may be chance (p = 0.200).",
        ),
        (0.0, 1.0, "did not beat one model: the two have the same BLEU."),
        (5.0, None, "is 5.00 BLEU ahead, on too little text to tell that from chance."),
    ],
)
def test_the_verdict_is_plain(gain, p_value, expected):
    said = sentence(Estimate(30, gain=gain, p_value=p_value))
    assert " ".join(said.split()).endswith(expected)


@pytest.mark.parametrize(
    ("before", "after", "removed", "added"),
    [
        (
            "Der alte graue Hund.",
            "Der junge braune Hund!",
            ["alte graue", "."],
            ["junge braune", "!"],
        ),
        ("医生开了药片", "护士开了药片", ["医生"], ["护士"]),
        ("مرحبا بكم اليوم", "مرحبا بك اليوم", ["بكم"], ["بك"]),
        ("ฉันกินข้าว", "ฉันกันข้าว", ["กิ"], ["กั"]),
    ],
)
def test_differences_are_whole_words_or_characters_with_their_accents(
    before, after, removed, added
):
    old, new = differences(before, after)
    assert [[text for text, changed in side if changed] for side in (old, new)] == [removed, added]


@given(*[st.text("ab .\n\u0301\u200d医กั😀")] * 2)
def test_marking_differences_loses_no_text(before, after):
    assert ["".join(text for text, _ in side) for side in differences(before, after)] == [
        before,
        after,
    ]


@given(st.lists(st.floats(-1e5, 1e5).map(lambda value: round(value, 4)), min_size=1))
def test_an_axis_holds_its_values_under_a_few_distinct_ticks(values):
    axis = Axis.around(values)
    texts = [text for _, text in axis.ticks]

    assert all(-1e-6 <= axis.at(value) <= 1 + 1e-6 for value in values)
    assert 2 <= len(set(texts)) == len(texts) <= 6


def test_labels_and_sources_are_read_across_batches(tmp_path):
    labels = ["rare", *[None] * BATCH_ROWS, "common", "common"]
    write_table((Pair(str(n), "", None, label) for n, label in enumerate(labels)), tmp_path / "t")
    rows = [0, BATCH_ROWS - 1, BATCH_ROWS, BATCH_ROWS + 2]
    found = Labels.read(tmp_path / "t")

    assert read_sources(tmp_path / "t", np.array(rows[::-1])) == {n: str(n) for n in rows}
    assert found.names == ["common", "rare"]
    assert found.counts(np.arange(len(labels)) % 2, 2).tolist() == [[1, 1], [1, 0]]
