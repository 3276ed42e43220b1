import pyarrow as pa
import pytest

from domainmt.corpus.characters import Characters
from domainmt.corpus.cleaning import Cleaning, find_faults

TEN_WORDS = "This sentence is made up of exactly ten short words."


def first_fault(src, tgt, language="de"):
    sides = (Characters.of(pa.array(["Before", text, "After"])) for text in (src, tgt))
    faults = find_faults(*sides, ("en", language), Cleaning())
    assert not any(broken[0] or broken[2] for broken in faults.values())
    return next((rule for rule, broken in faults.items() if broken[1]), None)


@pytest.mark.parametrize(
    ("src", "tgt", "rule"),
    [
        ("", "Ja", "empty"),
        ("Yes", " \xa0\u200b", "empty"),
        ("<x1/>", "<x1/>", "empty"),
        ("a " * 100, "b " * 100, None),
        ("a " * 100, "b " * 101, "too_long"),
        ("a " * 8, "b", None),
        ("a " * 9, "b", "length_ratio"),
        ("a b", "b\n" * 18, "length_ratio"),
        ("ab 12", "äß 12", None),
        ("ab 123", "abc 12", "non_alphabetic"),
        ("<g1>OK</g1> <x2/>", "<g1>Ja</g1>" + " <x2/>" * 9, None),
    ],
)
def test_published_rules(src, tgt, rule):
    assert first_fault(src, tgt) == rule


@pytest.mark.parametrize(
    ("language", "text"),
    [
        ("zh", "这个句子正好由十个简短的单词组成。"),
        ("ja", "この文はちょうど十個の短い単語でできています。"),
        ("th", "ประโยคนี้ประกอบด้วยคำสั้นๆสิบคำพอดี"),
        ("hi", "यह वाक्य ठीक दस छोटे शब्दों से बना है।"),
    ],
)
def test_lengths_suit_the_language(language, text):
    assert first_fault(TEN_WORDS, text, language) is None
    assert first_fault(TEN_WORDS * 9, f"{text} " * 20, language) == "too_long"
    assert first_fault(TEN_WORDS * 2, text[0], language) == "length_ratio"


def test_combining_marks_are_letters():
    assert first_fault("No", "नहीं!", "hi") is None
