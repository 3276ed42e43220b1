"""Floors on the BLEU of t5-small's real translations, with every setting at its default.

Each is a little under today's score, since 8-bit products round differently on other processors.
"""

import pytest
import sacrebleu

from tests.projects import CHECKOUT

T5_SMALL = ("--model", "google-t5/t5-small", "--src", "en", "--tgt", "de")


def lines(file):
    return file.read_text(encoding="utf-8").removesuffix("\n").split("\n")


@pytest.fixture
def bleu(cli):
    def score(sources, references):
        ran = cli("translate", *T5_SMALL, stdin="\n".join(sources).encode())
        assert ran.code == 0, ran.err
        return sacrebleu.corpus_bleu(ran.out.splitlines(), [references]).score

    return score


def test_everyday_sentences_with_placeholders_and_capital_umlauts(bleu):
    """A model wrote these pairs. They score 77.5, and 78.3 in float32."""
    _, *rows = lines(CHECKOUT / "tests" / "fixtures" / "everyday.tsv")
    assert bleu(*zip(*(row.split("\t") for row in rows), strict=True)) > 75


def test_every_twentieth_line_of_wmt22(bleu, shared_data):
    """They score 26.9."""
    files = (shared_data / "wmt22-en-de" / name for name in ("source.en", "reference.de"))
    assert bleu(*(lines(file)[::20] for file in files)) > 26
