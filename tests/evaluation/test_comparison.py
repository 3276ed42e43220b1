import random
from dataclasses import asdict

import numpy as np
import pytest
import sacrebleu

from domainmt.errors import InputError
from domainmt.evaluation.comparison import Comparison, compare, compare_counted
from domainmt.evaluation.counting import count
from domainmt.evaluation.metrics import bleu_metric, language_by_script
from domainmt.evaluation.significance import Bootstrap, holm
from domainmt.evaluation.tables import comparison_table
from domainmt.storage import write_metadata
from domainmt.text.pair import Pair
from tests import tiny

PAIRS = tiny.corpus(documents=4, length=10)
EVERY_ROW = range(len(PAIRS))


def spoil(share, rows=EVERY_ROW):
    rng = random.Random(0)
    return [
        " ".join("x" if row in rows and rng.random() < share else word for word in pair.tgt.split())
        for row, pair in enumerate(PAIRS)
    ]


def test_scores_are_sacrebleus_overall_and_by_label():
    outputs, references = spoil(0.2), [pair.tgt for pair in PAIRS]
    found = compare(PAIRS, {"a": outputs}, "a")
    for scores, rows in ((found.overall, slice(None)), (found.by_label["shop"], slice(40, 80))):
        assert scores["a"]["bleu"].score == pytest.approx(
            sacrebleu.corpus_bleu(outputs[rows], [references[rows]]).score
        )
        assert scores["a"]["chrf"].score == pytest.approx(
            sacrebleu.corpus_chrf(outputs[rows], [references[rows]]).score
        )
    bleu = found.overall["a"]["bleu"]
    assert bleu.low < bleu.score < bleu.high
    assert "bs:1000|seed:12345|case:mixed|eff:no|tok:13a" in found.signatures["bleu"]


def test_identical_outputs_are_never_called_different():
    found = compare(PAIRS, {"a": spoil(0.2), "b": spoil(0.2)}, "a")
    for scores in (found.overall, *found.by_label.values()):
        assert [(each.gain, each.p_value) for each in scores["b"].values()] == [(0, 1)] * 2


def test_the_table_marks_better_and_worse():
    found = compare(PAIRS, {"base": spoil(0.2), "good": spoil(0.02), "bad": spoil(0.5)}, "base")
    base, good, bad = comparison_table(found).splitlines()[2:5]
    assert ("*" in base, good.count(" **"), bad.count(" ††")) == (False, 2, 2)


def test_a_gain_in_one_document_is_significant_by_line_but_not_by_document():
    outputs = {"a": spoil(0.9, rows=range(10)), "b": spoil(0)}
    by_line = compare([pair._replace(doc=None) for pair in PAIRS], outputs, "a")
    by_document = compare(PAIRS, outputs, "a")
    assert (
        by_line.overall["b"]["bleu"].p_value
        < 0.01
        < 0.05
        < by_document.overall["b"]["bleu"].p_value
    )
    assert (by_line.units, by_document.units) == (120, 12)


def test_tests_by_label_are_corrected_and_need_enough_documents():
    outputs = {"a": spoil(0.5), "b": spoil(0)}
    by_line = compare([pair._replace(doc=None) for pair in PAIRS], outputs, "a")
    assert [s["b"]["bleu"].p_value for s in by_line.by_label.values()] == pytest.approx(
        [3 / 1001] * 3
    )
    assert compare(PAIRS, outputs, "a").by_label["shop"]["b"]["bleu"].p_value is None


def test_a_comparison_in_format_2_opens(tmp_path):
    found = compare(PAIRS, {"a": spoil(0.2), "b": spoil(0)}, "a")
    fields = {key: value for key, value in asdict(found).items() if "near" not in key}
    write_metadata(tmp_path / "test.json", 2, fields)
    assert Comparison.load(tmp_path / "test.json") == found


def test_a_text_of_nothing_but_near_duplicates_says_so():
    counted = count(PAIRS, {"a": spoil(0.2)}, "de")
    found = compare_counted(counted, "a", Bootstrap(100), np.ones(len(PAIRS), bool))
    assert found.without_near_duplicates is None
    assert "Every line has a near-duplicate" in comparison_table(found)


def test_holm():
    assert holm([0.01, 0.04, 0.03, 0.005, 0.6]) == pytest.approx([0.04, 0.09, 0.09, 0.025, 0.6])


def test_too_few_translations_are_refused():
    with pytest.raises(InputError, match="10 translations cannot be scored against 120"):
        compare(PAIRS, {"a": spoil(0)[:10]}, "a")


@pytest.mark.parametrize(
    ("language", "tokeniser", "text"),
    [
        ("zh", "zh", "您的订单已经被取消了"),
        ("ja", "char", "ご注文はキャンセルされました"),
        ("th", "char", "คำสั่งซื้อถูกยกเลิกแล้ว"),
        ("ko", "char", "고객님의 주문이 취소되었습니다"),
        ("bo", "char", "ཁྱེད་ཀྱི་མངགས་ཉོ་ཕྱིར་འཐེན་བྱས་སོང"),
    ],
)
def test_unspaced_languages_get_credit_for_part_of_a_sentence(language, tokeniser, text):
    found = compare([Pair("", text)], {"a": [text[:-1]]}, "a", language)
    assert language_by_script([text]) == language
    assert found.overall["a"]["bleu"].score > 80
    assert f"tok:{tokeniser}|" in found.signatures["bleu"]


@pytest.mark.parametrize(("language", "tokeniser"), [("yue", "zh"), ("cmn", "zh"), ("dz", "char")])
def test_a_language_that_shares_a_script_shares_its_tokeniser(language, tokeniser):
    assert bleu_metric(language).tokenizer.signature() == tokeniser


def test_streams_in_small_blocks_give_the_same_comparison(monkeypatch):
    outputs = {"a": spoil(0.3), "b": spoil(0.25)}
    pairs = [pair._replace(doc=None) if row % 3 else pair for row, pair in enumerate(PAIRS)]
    whole = compare(pairs, outputs, "a")
    monkeypatch.setattr("domainmt.evaluation.counting._BLOCK_LINES", 7)
    monkeypatch.setattr("domainmt.evaluation.significance._LINES", 50)
    monkeypatch.setattr("domainmt.evaluation.significance._DRAWS", 3000)

    assert compare(iter(pairs), {name: iter(own) for name, own in outputs.items()}, "a") == whole
    assert whole.units == 80 + 12
    with pytest.raises(InputError, match="121 translations cannot be scored against 120"):
        compare(pairs, {"a": [*outputs["a"], "more"]}, "a")
