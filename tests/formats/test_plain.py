import codecs

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from domainmt.formats.plain import segments_of


def test_a_blank_line_ends_a_document():
    segments = list(segments_of(["a\n", "b\r\n", " \n", "c"], "a.txt"))
    assert [segment.text for segment in segments] == ["a", "b", " ", "c"]
    assert segments[0].doc == segments[1].doc != segments[3].doc


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    ("bom", "encoding"),
    [
        (b"", "utf-8"),
        (codecs.BOM_UTF8, "utf-8"),
        (codecs.BOM_UTF16_LE, "utf-16-le"),
        (codecs.BOM_UTF16_BE, "utf-16-be"),
        (b"", "cp1252"),
    ],
)
def test_encoding_and_line_endings_stay(fill, bom, encoding, ending):
    text = ending.join(["café", "", "  tea ", "milk", ""])
    assert fill(
        "a.txt", bom + text.encode(encoding), encoding="cp1252"
    ) == bom + text.upper().encode(encoding)


def test_an_encoding_that_lacks_a_character_becomes_utf8(fill):
    fill.answers["tea"] = "чай"
    assert fill("a.txt", "café\ntea".encode("cp1252"), encoding="cp1252") == "CAFÉ\nчай".encode(
        "utf-8-sig"
    )


def test_a_translation_never_adds_a_line(fill):
    fill.answers["a"] = "b\nc"
    assert fill("a.en", "a\n") == "b c\n"


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=50)
@given(st.lists(st.text("ab <>%\t\x85\u2028\x0c")))
def test_one_line_out_for_each_line_in(fill, lines):
    result = fill("a.txt", "".join(f"{line}\n" for line in lines))
    assert result.lower().split("\n")[:-1] == lines
