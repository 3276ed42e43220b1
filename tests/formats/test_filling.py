import gzip
import os
import threading
import tracemalloc
from itertools import islice

import pytest

from domainmt.errors import InputError
from domainmt.formats.filling import translate_file
from domainmt.text.segment import Translation


def test_a_file_can_be_filled_in_place(fill, tmp_path):
    path = tmp_path / "notes.txt"
    path.write_text("one\ntwo\n")
    assert translate_file(path, path, fill.translate, "en", "de") == {"filled": 2}
    assert path.read_text() == "ONE\nTWO\n"


def test_a_failure_midway_leaves_the_target_as_it_was(tmp_path):
    def failing(segments):
        yield Translation(next(iter(segments)).text)
        raise RuntimeError

    path = tmp_path / "notes.txt"
    path.write_text("one\ntwo\n")
    with pytest.raises(RuntimeError):
        translate_file(path, path, failing, "en", "de")
    assert path.read_text() == "one\ntwo\n"
    assert list(tmp_path.iterdir()) == [path]


def test_gzip_in_and_out(fill):
    packed = fill("table.tsv.gz", gzip.compress(b"en\tde\nyes\t\n"))
    assert gzip.decompress(packed) == b"en\tde\tdomainmt_de\nyes\tYES\tmachine\n"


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
        ("a.json", "b.json", ".json files cannot be translated"),
        ("a.csv", "b.xlsx", "End its name in .csv"),
        ("a.csv", ".", "it is a folder"),
        ("a.csv", "a.csv/b.csv", "cannot be opened"),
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
            translate_file(tmp_path / name, tmp_path / name, echo, "en", "de")
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    peak(1)
    assert peak(600) < peak(300) + 500_000  # the file grows by 1.5 MB
