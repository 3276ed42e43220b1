import bz2
import gzip
import lzma
import os
import threading
import tracemalloc
from itertools import islice

import pytest

from domainmt.errors import InputError
from domainmt.formats.filling import translate_file
from domainmt.text.segment import Translation


def test_only_a_bilingual_file_can_be_filled_in_place(fill, tmp_path):
    table, text = tmp_path / "a.tsv", tmp_path / "a.txt"
    table.write_text("en\tde\none\t\n")
    assert translate_file(table, table, fill.translate, "en", "de") == {"filled": 1}
    assert table.read_text() == "en\tde\tdomainmt_de\none\tONE\tmachine\n"
    text.write_text("one\n")
    with pytest.raises(InputError, match="also read by this command"):
        translate_file(text, text, fill.translate, "en", "de")
    assert text.read_text() == "one\n"


def test_a_failure_midway_leaves_the_target_as_it_was(tmp_path):
    def failing(segments):
        yield Translation(next(iter(segments)).text)
        raise RuntimeError

    path, text = tmp_path / "a.po", 'msgid "one"\nmsgstr ""\n\nmsgid "two"\nmsgstr ""\n'
    path.write_text(text)
    with pytest.raises(RuntimeError):
        translate_file(path, path, failing, "en", "de")
    assert path.read_text() == text
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize(("ending", "codec"), [(".gz", gzip), (".bz2", bz2), (".XZ", lzma)])
def test_compression_in_and_out(fill, ending, codec):
    packed = fill(f"table.tsv{ending}", codec.compress(b"en\tde\nyes\t\n"))
    assert codec.decompress(packed) == b"en\tde\tdomainmt_de\nyes\tYES\tmachine\n"


@pytest.mark.parametrize(
    "name", ["a.TXT", "a.text", "a.en", "a.en-GB", "a.src", "a.de.txt", "news"]
)
def test_text_is_known_by_its_ending(fill, name):
    assert fill(name, "one\n") == "ONE\n"


NOT_TEXT = "py toml css pl de mo toml.gz"


@pytest.mark.parametrize(
    "name", [*(f"a.{ending}" for ending in NOT_TEXT.split()), "Makefile", ".env"]
)
def test_any_other_file_is_refused(fill, name):
    with pytest.raises(InputError, match=r"cannot be translated.*name it \.txt"):
        fill(name, "key: one\n")


def test_a_script_with_no_ending_is_refused(fill):
    with pytest.raises(InputError, match="code cannot be translated"):
        fill("deploy", "#!/bin/sh\necho one\n")


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("en\tde\ncat\t\n", "en\tde\tdomainmt_de\ncat\tCAT\tmachine\n"),
        ("id\ttext\nk1\tcat\n", "id\ttext\tde\tdomainmt_de\nk1\tcat\tCAT\tmachine\n"),
        ("A\tEin\nOr\tOder\nNo\t\n", "A\tEin\t\nOr\tOder\t\nNo\tNO\tdomainmt: machine\n"),
        ("Ann:\tHello\nBob:\tBye\n", "ANN:\tHELLO\nBOB:\tBYE\n"),
        ("Source:\tthe wire\n\tIt rains.\n", "SOURCE:\tTHE WIRE\n\tIT RAINS.\n"),
    ],
)
def test_a_txt_file_is_filled_as_a_table_if_it_is_one(fill, before, after):
    assert fill("a.txt", before) == after


@pytest.mark.parametrize(
    ("name", "start", "end", "message"),
    [
        ("a.txt", b"one\n" * 200, b"caf\xe9\n", "line 201: byte 0xE9"),
        ("a.txt", b"one\n" * 200, b"a" * 1_000_001, "line 201: a segment has 1,000,001"),
        ("a.jsonl", b'{"en": "one"}\n' * 200, b'{"en": "%s"}' % (b"a" * 1_000_001), "a segment"),
        ("a.jsonl", b'{"en": "one"}\n' * 200, b'{"en": \n', "line 201"),
        ("a.csv", b"en,de\n" + b"one,\n" * 2000, b"a,b,c,d\n", "line 2002"),
    ],
    ids=range(5),
)
def test_a_late_fault_is_found_before_any_decoding(fill, name, start, end, message):
    with pytest.raises(InputError, match=message):
        fill(name, start + end)
    assert not fill.seen


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_the_source_may_be_a_pipe(fill, tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    threading.Thread(target=pipe.write_text, args=["one\n"], daemon=True).start()
    translate_file(pipe, tmp_path / "out.txt", fill.translate, "en", "de")
    assert (tmp_path / "out.txt").read_text() == "ONE\n"


@pytest.mark.parametrize(
    ("source", "target", "message"),
    [
        ("absent.txt", "b.txt", "no such file"),
        ("a.ini", "b.ini", ".ini files cannot be translated"),
        ("a.csv", "b.xlsx", "End its name in .csv"),
        ("a.csv", ".", "it is a folder"),
        ("a.csv", "a.csv/b.csv", "cannot be written"),
        ("a.txt.gz", "b.txt", "damaged"),
        ("a.xlsx", "b.xlsx", "not a sound xlsx"),
    ],
)
def test_refusals(fill, tmp_path, source, target, message):
    if "absent" not in source:
        (tmp_path / source).write_text("en\nyes\n")
    with pytest.raises(InputError, match=message):
        translate_file(tmp_path / source, tmp_path / target, fill.translate, "en", "de")


TEXT = "word " * 1000
TUV = '<tuv xml:lang="{}"><seg>' + TEXT + "</seg></tuv>"
LONG_FILES = {
    "a.txt": ("", f"{TEXT}\n", ""),
    "a.csv": ("en,de\nfirst,\n", f"{TEXT},done\n", "last,\n"),
    "a.jsonl": ("", f'{{"en": "{TEXT}"}}\n', ""),
    "a.po": ('msgid "first"\nmsgstr ""\n', f'\nmsgid "{TEXT}"\nmsgstr "done"\n', ""),
    "a.tmx": ("<tmx><body>", f"<tu>{TUV.format('en')}</tu>", "</body></tmx>"),
    "a.xlf": (
        "<xliff><file><group>",
        f"<unit><segment><source>{TEXT}</source></segment></unit>",
        "</group></file></xliff>",
    ),
}


@pytest.mark.slow
@pytest.mark.parametrize("name", LONG_FILES)
def test_memory_does_not_grow_with_the_file(tmp_path, name):
    def echo(segments):
        segments = iter(segments)
        while batch := list(islice(segments, 50)):
            yield from (Translation(segment.text) for segment in batch)

    def peak(rows):
        start, row, end = LONG_FILES[name]
        (tmp_path / name).write_text(start + row * rows + end)
        tracemalloc.start()
        try:
            translate_file(tmp_path / name, tmp_path / f"{rows}{name}", echo, "en", "de")
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    peak(1)
    assert peak(600) < peak(300) + 500_000  # the file grows by 1.5 MB
