import io
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from domainmt.errors import InputError
from domainmt.formats.base import Source
from domainmt.formats.encoding import UnnamedEncoding, encoding_of, read_lines
from domainmt.formats.limits import MAX_LINE

LINES = ["„Viel Spaß“", "", "Café für 3 €"]
FILLER = b"plain text\n" * 60_000  # longer than what is read at first


def source(data, encoding=None):
    return Source("file", lambda: io.BytesIO(data), encoding)


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    "codec", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"]
)
def test_encodings_and_endings_round_trip(codec, ending):
    data = "".join(line + ending for line in LINES).encode(codec)
    file = source(data, codec if codec.endswith(("e", "1252")) else None)
    assert list(read_lines(file)) == LINES
    assert "".join(read_lines(file, keepends=True)).encode(encoding_of(file)) == data


@pytest.mark.parametrize("codec", ["utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("line", ["一个人在路上走了一天。", "Привет", "สวัสดีครับ"])
def test_utf16_without_bom_in_other_scripts(codec, line):
    assert list(read_lines(source(f"{line}\n{line}\n".encode(codec), codec))) == [line, line]


@given(st.lists(st.text("aä\x85\u2028\x0b\x0c😀 "), max_size=5), st.sampled_from(["\n", "\r\n"]))
def test_only_the_line_ending_ends_a_line(lines, ending):
    lines = [*lines, "a\rb"]
    assert list(read_lines(source("".join(line + ending for line in lines).encode()))) == lines


LEGACY = [
    ("Řeka je čistá.", "windows-1250"),
    ("Işık ağacı", "windows-1254"),
    ("«\xa0Été\xa0» à côté", "cp1252"),
    ("Привет, мир", "cp1251"),
    ("こんにちは", "shift_jis"),
    ("一个人在路上走了一天。", "gbk"),
    ("für Käse", "mac_roman"),
]


@pytest.mark.parametrize(("text", "codec"), LEGACY)
def test_a_legacy_encoding_is_never_guessed(text, codec):
    data = FILLER + text.encode(codec)
    with pytest.raises(UnnamedEncoding, match=r"line 60001: .*--encoding.*data\.encoding"):
        list(read_lines(source(data)))
    assert list(read_lines(source(data, codec)))[-1] == text


@pytest.mark.parametrize("named", ["cp1250", "utf-16", "utf-16-le", "shift_jis"])
@pytest.mark.parametrize("saved", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("text", ["Řeka je čistá.", "Only ASCII"])
def test_a_named_encoding_leaves_unicode_files_alone(text, saved, named):
    assert list(read_lines(source(text.encode(saved), named))) == [text]


def test_a_named_encoding_of_seven_bits():
    assert list(read_lines(source("日本".encode("iso2022_jp"), "ISO-2022-JP"))) == ["日本"]


@pytest.mark.parametrize("named", [None, "cp1252"])
def test_damaged_utf8_names_the_line(named):
    data = "Größe und Füße\n".encode() + FILLER + "Maß\n".encode("cp1252")
    with pytest.raises(InputError, match="line 60002: byte 0xDF is not UTF-8"):
        list(read_lines(source(data, named)))


@pytest.mark.parametrize(
    ("declared", "saved", "named"),
    [
        ("windows-1250", "cp1250", None),
        ("windows-1250", "cp1250", "cp1252"),
        ("windows-1250", "utf-8", None),
        ("ISO-8859-1", "cp1252", None),
        ("UTF-16", "utf-16-be", None),
        ("UTF-8", "cp1250", "cp1250"),
        ("ascii", "cp1250", "cp1250"),
    ],
)
def test_declarations(declared, saved, named):
    text = f'<?xml encoding="{declared}"?>„šálek“'
    file = source(text.encode(saved), named)
    encoding = encoding_of(file, re.compile('encoding="(.*?)"'))
    assert list(read_lines(file, encoding=encoding)) == [text]


@pytest.mark.parametrize(
    ("named", "message"), [("ansi-9", "no encoding"), ("hex", "no encoding"), ("utf-16", "-le")]
)
def test_a_name_that_will_not_do(named, message):
    with pytest.raises(InputError, match=message):
        list(read_lines(source("text".encode("utf-16-be"), named)))


@pytest.mark.parametrize("data", [b"one line\nand two\0\n", b"one line\nand two \0\n"])
def test_a_stray_nul_is_not_utf16(data):
    with pytest.raises(InputError, match=r"line 2: .*NUL"):
        list(read_lines(source(data)))


def test_an_endless_line_is_refused():
    with pytest.raises(InputError, match=r"line 2: .*limit"):
        list(read_lines(source(b"a\n" + b"a" * (MAX_LINE + 1))))
