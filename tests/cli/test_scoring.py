import json

import pytest
from sacrebleu.metrics import BLEU, CHRF
from sacrebleu.significance import PairedTest


@pytest.mark.slow
def test_compare_equals_sacrebleu_on_wmt22(cli, shared_data):
    folder = shared_data / "wmt22-en-de"
    files = sorted(folder.glob("system-*.de"))[:3]
    rows = json.loads(cli("compare", folder / "reference.de", *files, "--json").out)

    def lines(file):
        return file.read_text(encoding="utf-8").removesuffix("\n").split("\n")

    references = [lines(folder / "reference.de")]
    metrics = {"bleu": BLEU(references=references), "chrf": CHRF(references=references)}
    systems = [(file.name, lines(file)) for file in files]
    _, theirs = PairedTest(systems, metrics, None, "ar", 1000, n_ar_confidence=1000)()

    assert [row["system"] for row in rows] == list(map(str, files))
    assert len(rows) == 3
    for row, bleu, chrf in zip(rows, theirs["BLEU"], theirs["chrF2"], strict=True):
        assert (row["bleu"], row["chrf"]) == pytest.approx((bleu.score, chrf.score), abs=1e-9)
        assert (row["p_value"], row["chrf_p_value"]) == pytest.approx(
            (bleu.p_value, chrf.p_value),
            abs=0.07,  # each side draws its own 1,000 swaps
        )
        low, high = row["bleu_interval"]
        assert (high - low) / 2 == pytest.approx(bleu.ci, rel=0.15)


@pytest.fixture
def reference(tmp_path):
    file = tmp_path / "reference.de"
    file.write_text("".join(f"Das ist Satz Nummer {n} über Bäume.\n" for n in range(20)), "utf-8")
    return file


def test_a_file_saved_another_way_or_given_twice_is_no_different(cli, reference, tmp_path):
    resaved = tmp_path / "resaved.de"
    resaved.write_text(reference.read_text("utf-8") + "\n", "utf-16", newline="\r\n")
    rows = json.loads(cli("compare", reference, reference, reference, resaved, "--json").out)
    assert [(round(row["bleu"]), row["p_value"]) for row in rows] == [
        (100, None),
        (100, 1),
        (100, 1),
    ]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("one\ntwo\n", "it has 2 lines, but"),
        ("x\n" * 21, "it has 21 lines"),
        (None, "No such file"),
    ],
)
def test_a_bad_file_is_named(cli, reference, tmp_path, content, message):
    if content:
        (tmp_path / "bad.de").write_text(content)
    ran = cli("compare", reference, reference, tmp_path / "bad.de")
    assert (ran.code, ran.out) == (2, "")
    assert f"bad.de: {message}" in ran.err


def test_a_blank_last_reference_counts_if_a_system_has_text_there(cli, reference, tmp_path):
    text = reference.read_text("utf-8")
    reference.write_text(text + "\n", "utf-8")
    (tmp_path / "more.de").write_text(text + "Noch ein Satz dazu.\n", "utf-8")
    same, more = json.loads(
        cli("compare", reference, reference, tmp_path / "more.de", "--json").out
    )
    assert 90 < more["bleu"] < 99 < same["bleu"]


def test_files_in_another_encoding_are_read_once_it_is_named(cli, reference, tmp_path):
    old = tmp_path / "old.de"
    old.write_text(reference.read_text("utf-8"), "cp1252")
    refused = cli("compare", old, old, old)
    rows = json.loads(cli("compare", reference, old, old, "--encoding", "cp1252", "--json").out)

    assert (refused.code, "--encoding" in refused.err) == (2, True)
    assert [round(row["bleu"]) for row in rows] == [100, 100]
