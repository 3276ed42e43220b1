import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from domainmt.errors import InputError
from domainmt.formats.base import Source
from domainmt.formats.encoding import read_lines, sniff_encoding
from domainmt.formats.limits import MAX_LINE

LINES = ["„Viel Spaß“", "", "Café für 3 €"]
FILLER = b"plain text\n" * 60_000  # longer than what is read at first


def source(data):
    return Source("file", lambda: io.BytesIO(data))


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    "codec", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"]
)
def test_encodings_and_endings_round_trip(codec, ending):
    data = "".join(line + ending for line in LINES).encode(codec)
    assert list(read_lines(source(data))) == LINES
    text = "".join(read_lines(source(data), keepends=True))
    assert text.encode(sniff_encoding(source(data))) == data


@pytest.mark.parametrize("codec", ["utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("line", ["一个人在路上走了一天。", "Привет", "สวัสดีครับ"])
def test_utf16_without_bom_in_other_scripts(codec, line):
    assert list(read_lines(source(f"{line}\n{line}\n".encode(codec)))) == [line, line]


@given(st.lists(st.text("aä\x85\u2028\x0b\x0c😀 "), max_size=5), st.sampled_from(["\n", "\r\n"]))
def test_only_the_line_ending_ends_a_line(lines, ending):
    lines = [*lines, "a\rb"]
    assert list(read_lines(source("".join(line + ending for line in lines).encode()))) == lines


@pytest.mark.parametrize("text", ["Spaß“", "äöüß ÄÖÜ", "«\xa0Été\xa0» à côté", "It’s é…”, naïve"])
def test_windows_1252_that_looks_like_something_else(text):
    assert list(read_lines(source(text.encode("cp1252")))) == [text]


def test_windows_1252_is_recognised_however_late():
    assert list(read_lines(source(FILLER + "Größe".encode("cp1252"))))[-1] == "Größe"


@pytest.mark.parametrize(("first", "last"), [("utf-8", "cp1252"), ("cp1252", "utf-8")])
def test_mixed_encodings_name_the_line(first, last):
    data = "Größe\n".encode(first) + FILLER + "Größe\n".encode(last)
    with pytest.raises(InputError, match="line 60002"):
        list(read_lines(source(data)))


@pytest.mark.parametrize(
    "data",
    [
        "Привет, мир".encode("cp1251"),
        "こんにちは".encode("shift_jis"),
        "für Käse".encode("mac_roman"),
    ],
)
def test_other_encodings_are_refused(data):
    with pytest.raises(InputError, match="UTF-8"):
        list(read_lines(source(data)))


@pytest.mark.parametrize("data", [b"one line\nand two\0\n", b"one line\nand two \0\n"])
def test_a_stray_nul_is_not_utf16(data):
    with pytest.raises(InputError, match=r"line 2: .*NUL"):
        list(read_lines(source(data)))


def test_an_endless_line_is_refused():
    with pytest.raises(InputError, match=r"line 2: .*limit"):
        list(read_lines(source(b"a\n" + b"a" * (MAX_LINE + 1))))
