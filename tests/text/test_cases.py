"""Strings after public bug reports about other tools, through a model that changes every word."""

import json
import re
from pathlib import Path

import pytest

from domainmt.text.masking import Masker
from domainmt.translation.safeguards import translate_safely

LINES = (Path(__file__).parent / "cases/markup.jsonl").read_text(encoding="utf-8").splitlines()
MASKER = Masker(lambda character: character.isascii() or character == "ä")


class Backwards:
    """Spells each word backwards, and writes a capital as t5-small was taught to."""

    def fits(self, sentence):
        return True

    def matches(self, sentence):
        return ()

    def decode(self, sentences, *, retry=False):
        return [[re.sub(r"[A-Za-z]+", self._translate, sentence)] for sentence in sentences]

    @staticmethod
    def _translate(word):
        return "ä|pfel" if word[0] == "Apples" else word[0][::-1].lower() + "e"


@pytest.mark.parametrize("case", [json.loads(line) for line in LINES])
def test_placeholders_and_accelerators_come_out_right(case):
    [translation] = translate_safely([case["source"]], Backwards(), MASKER, "en", "de")
    text = translation.text
    assert not translation.repaired
    assert text != case["source"] or case["source"] == "dddd, MMMM d, yyyy"
    assert [kept for kept in case.get("keeps", []) if kept not in text] == []
    assert re.search(case.get("matches", ""), text)
    assert "never" not in case or not re.search(case["never"], text)
