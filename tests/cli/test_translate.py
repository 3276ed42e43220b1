import json
import lzma
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

from domainmt.cli import translate as command
from domainmt.errors import InputError
from domainmt.project import opening
from domainmt.text.segment import Translation
from tests.ensembles import SAYINGS
from tests.tiny import KNOWN

CLINIC, SHOP, WOODS = KNOWN[0], KNOWN[4], KNOWN[8]


@pytest.fixture
def translate(cli, ensemble):
    return lambda *options, **stdin: cli("translate", "--model", ensemble.folder, *options, **stdin)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_one_line_out_for_each_line_in(translate, encoding):
    ran = translate(stdin=f" {SHOP.src}\r\n\r\n42\r\n{WOODS.src}".encode(encoding))
    assert ran.out == f" {SAYINGS[1]}\n\n42\n{WOODS.tgt}\n"
    assert "Decoding with the native engine, int8 on cpu." in ran.err


def test_no_input_gives_no_output(translate):
    assert translate()[:2] == (0, "")


def test_explain(translate):
    ran = translate(
        "--explain", "--engine", "torch", stdin=f"{CLINIC.src}\n\n{WOODS.src}\n".encode()
    )
    rows = list(map(json.loads, ran.out.splitlines()))
    told = [(row["text"], row["expert"], row["fallback"]) for row in rows]

    assert told == [(SAYINGS[0], 0, False), ("", None, False), (WOODS.tgt, None, True)]
    assert 1 / 3 < rows[0]["confidence"] <= 1
    assert [row["reason"] for row in rows] == ["nearest", None, "no-expert"]
    assert rows[0]["why"].startswith("It is nearest to 'cluster 0' (confidence ")
    assert rows[2]["why"].endswith("so it goes to the shared model.")
    assert "Decoding with torch" in ran.err


def test_a_file_is_filled_from_the_memory_first_and_explained(translate, tmp_path):
    file, memory = tmp_path / "de.po", tmp_path / "memory.csv"
    memory.write_text(f"en,de\n{CLINIC.src},Bekannt.\n")
    entries = {"done": "fertig", SHOP.src: "", CLINIC.src: ""}
    file.write_text("\n".join(f'msgid "{key}"\nmsgstr "{text}"\n' for key, text in entries.items()))
    ran = translate("-i", file, "-o", file, "--memory", memory, "--explain")

    assert [json.loads(line)["from_memory"] for line in ran.out.splitlines()] == [False, True]
    for text in ("fertig", SAYINGS[1], "Bekannt."):
        assert f'msgstr "{text}"' in file.read_text()


def test_a_glossary_term_is_in_the_output_whatever_the_model_says(translate, tmp_path):
    (tmp_path / "terms.tsv").write_text("en\tde\nvoucher\tBon\n")
    (tmp_path / "in.txt").write_text("order price voucher customer.\n")
    assert "Bon" in translate("-i", tmp_path / "in.txt", "--glossary", tmp_path / "terms.tsv").out


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--model", "nowhere"], "there is no model 'nowhere'"),
        (["--model", "."], "not an ensemble"),
        (["-i", "absent.txt"], "absent.txt: there is no such file"),
        ([], "not in a domainmt project"),
    ],
)
def test_bad_usage(cli, tmp_path, monkeypatch, options, message):
    monkeypatch.chdir(tmp_path)
    ran = cli("translate", *options)
    assert ran.code == 2
    assert message in ran.err


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("-i a.txt -o a.txt", "also read"),
        ("-i a.txt -o link.txt", "also read"),
        ("-i a.csv -o terms.csv --glossary terms.csv", "also read"),
        ("-i terms.csv -o terms.csv --glossary terms.csv", "also read"),
        ("-i a.csv -o terms.csv --memory .", "also read"),
        ("-i a.csv -o locked.csv", "read-only"),
        ("-i a.txt -o loop", "symbolic links"),
        ("-i loop", "no such file"),
        ("-i app.py", ".py files cannot be translated"),
        ("-i app.ts", "app.ts"),
        ("-i en.properties -o en.properties", "also read"),
        ("-i .", "Name a folder for the outputs"),
        ("-i . -o a.txt", "it is a file"),
        ("--min-quality 50", "Invalid value"),
        ("--encoding klingon", "no encoding called"),
    ],
)
def test_files_are_checked_before_the_model_is_sought(cli, tmp_path, monkeypatch, options, message):
    monkeypatch.chdir(tmp_path)
    names = ["a.txt", "a.csv", "terms.csv", "locked.csv", "app.py", "app.ts", "en.properties"]
    for name in names:
        Path(name).write_text("a=Work")
    Path("locked.csv").chmod(0o444)
    Path("link.txt").symlink_to("a.txt")
    Path("loop").symlink_to("loop")
    ran = cli("translate", "--model", "nowhere", *options.split())
    assert ran.code == 2
    assert message in ran.err
    assert {Path(name).read_text() for name in names} == {"a=Work"}


def test_an_output_that_is_also_stdin_is_refused(tmp_path, monkeypatch):
    file = tmp_path / "a.txt"
    file.write_text("earlier output")
    with file.open() as stdin, pytest.raises(InputError, match="also read"):
        monkeypatch.setattr(sys, "stdin", stdin)
        command.translate("nowhere", output=file)


@pytest.fixture
def shouting(cli, monkeypatch):
    """Runs the command with a model that writes capitals, and doubts any text with a 6 in it."""

    def translate(segments, level):
        for each in segments:
            doubts = {"flags": ("numbers",), "quality": 0.25} if "6" in each.text else {}
            yield Translation(each.text.upper(), **doubts)

    def open_translator(*_):
        run.opened += 1
        return SimpleNamespace(translate=translate)

    def run(*options, **stdin):
        run.opened = 0
        return cli("translate", "--model", ".", *options, **stdin)

    ensemble = SimpleNamespace(backbone=SimpleNamespace(src="en", tgt="de"))
    monkeypatch.setattr(opening, "find_model", lambda *_: SimpleNamespace(ensemble=ensemble))
    monkeypatch.setattr(opening, "made_with", lambda _, options: [options.beam])
    monkeypatch.setattr(opening, "open_translator", open_translator)
    return run


def test_a_file_ends_in_a_summary_and_needs_no_model_once_it_is_full(shouting, tmp_path):
    file = tmp_path / "de.po"
    file.write_text('msgid "6 feet"\nmsgstr ""\n\n#, fuzzy\nmsgid "Off"\nmsgstr "An"\n')
    assert shouting("-i", file, "-o", file).err.splitlines() == [
        "Segments: 1 filled (0 from memory, 0 steered, 1 flagged), 1 stale (fuzzy).",
        "--redo-fuzzy translates stale entries, and keeps their old text in a comment.",
        "Read first:",
        "  0.25  6 feet → 6 FEET  (check numbers)",
    ]
    assert shouting("-i", file, "-o", file, "--redo-fuzzy").code == 0
    assert 'msgstr "OFF"' in file.read_text()
    assert shouting("-i", file, "-o", file, "--redo-fuzzy").err == "Segments: 2 kept.\n"
    assert not shouting.opened


def test_a_damaged_file_is_refused_before_the_model_loads(shouting, tmp_path):
    (tmp_path / "a.po").write_text('msgid "one"\nmsgstr ""\n\nmsgid two\n')
    assert (shouting("-i", tmp_path / "a.po").code, shouting.opened) == (2, 0)


def test_a_folder_opens_the_model_once_and_a_bad_file_sets_the_exit_code(shouting, tmp_path):
    (source := tmp_path / "in").mkdir()
    for name, text in {"a.txt": "one\n", "b.po": "msgid two\n", "c.txt": "six\n"}.items():
        (source / name).write_text(text)
    ran = shouting("-i", source, "-o", tmp_path / "out")
    assert (ran.code, ran.out, shouting.opened) == (2, "", 1)
    assert f"error: {source / 'b.po'}, line 1" in ran.err
    assert "Files: 2 written, 1 failed." in ran.err

    (source / "b.po").unlink()
    ran = shouting("-i", source, "-o", tmp_path / "out")
    assert (ran.code, ran.err, shouting.opened) == (0, "Files: 2 up to date.\n", 0)
    shouting("-i", source, "-o", tmp_path / "out", "--beam", 2)
    assert shouting.opened == 1


def test_poor_lines_are_left_empty(shouting, tmp_path):
    (tmp_path / "a.txt").write_text("6 feet\none\n")
    assert shouting("--min-quality", 0.5, stdin=b"6 feet\none\n").out == "\nONE\n"
    assert shouting("--min-quality", 0.5, "-i", tmp_path / "a.txt").out == "\nONE\n"


def test_flagged_lines_are_named_and_counted(shouting, tmp_path):
    (tmp_path / "a.txt").write_text("one\n\n6 feet\n")
    for ran in (shouting(stdin=b"one\n\n6 feet\n"), shouting("-i", tmp_path / "a.txt")):
        assert ran.out == "ONE\n\n6 FEET\n"
        assert ran.err.startswith("line 3: check numbers\nSegments that are flagged for review: 1.")


def test_stdin_in_a_named_encoding_into_a_compressed_file_twice(shouting, tmp_path):
    output, czech = tmp_path / "out.txt.xz", "řeka\n".encode("cp1250")
    assert "--encoding" in shouting(stdin=czech).err
    for _ in range(2):
        assert shouting("--encoding", "windows-1250", "-o", output, stdin=czech).code == 0
    assert lzma.decompress(output.read_bytes()).decode() == "ŘEKA\n"
    assert shouting("-i", output).out == "ŘEKA\n"


def test_text_from_stdin_replaces_an_unknown_output_and_says_where_that_is_kept(shouting, tmp_path):
    output = tmp_path / "out.txt"
    output.write_text("Kater\n")
    assert f"kept as {output}.~1~." in shouting("-o", output, stdin=b"cat\n").err
    assert shouting("-o", output, stdin=b"dog\n").err == ""
    files = {file.name: file.read_text() for file in tmp_path.glob("out*")}
    assert files == {"out.txt": "DOG\n", "out.txt.~1~": "Kater\n"}


def test_the_limit_on_a_segment_holds_on_stdin(shouting):
    ran = shouting(stdin=b"one\n" + b"a" * 1_000_001)
    assert (ran.code, ran.out) == (2, "")
    assert "stdin, line 2: a segment has 1,000,001 characters" in ran.err
