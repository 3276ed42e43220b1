import json

import pytest

from domainmt.corpus.table import read_table
from tests import tiny

LANGUAGES = ("--src", "en", "--tgt", "de")


def test_import_prints_each_pair_on_one_line_and_accounts_for_the_rest(cli, tmp_path):
    file = tmp_path / "shop.tsv"
    file.write_text("en\tde\nOne\u2028two\tEins zwei\nNot yet\t\n", "utf-8")
    ran = cli("import", file, *LANGUAGES)
    pair = {"src": "One\u2028two", "tgt": "Eins zwei", "doc": None, "label": "shop"}

    assert list(map(json.loads, ran.out.splitlines())) == [pair]
    assert "Read 2 rows: 1 kept, 1 untranslated." in ran.err
    assert cli("import", file, *LANGUAGES, "-o", tmp_path / "out.parquet").out == ""
    assert [row._asdict() for row in read_table(tmp_path / "out.parquet")] == [pair]


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({}, "no such file"),
        ({"a.en": "x\ny\n", "a.de": "x\n"}, "lines"),
        ({"a.en": "", "a.de": ""}, "no entries"),
    ],
)
def test_bad_input_exits_with_2_and_writes_nothing(cli, tmp_path, files, message):
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    ran = cli("import", tmp_path / "a.en", *LANGUAGES, "-o", tmp_path / "out.jsonl")
    assert ran.code == 2
    assert message in ran.err
    assert sorted(path.name for path in tmp_path.iterdir()) == sorted(files)


def test_a_note_in_a_legacy_encoding_does_not_cost_its_folder(cli, tmp_path):
    (tmp_path / "a.tsv").write_text("en\tde\nYes\tJa\n")
    (tmp_path / "notes.txt").write_bytes("Geprüft von Jörg.\n".encode("cp1252"))
    ran = cli("import", tmp_path, *LANGUAGES)
    assert json.loads(ran.out)["tgt"] == "Ja"
    assert "notes.txt: it is plain text with no translation" in ran.err
    assert "--encoding" in cli("discover", tmp_path, "--src", "en").err


def test_import_asks_for_the_encoding_and_then_uses_it(cli, tmp_path):
    file = tmp_path / "czech.csv"
    file.write_bytes("en;cs\r\nThe river is clean.;Řeka je čistá.\r\n".encode("cp1250"))
    command = ("import", file, "--src", "en", "--tgt", "cs")
    refused = cli(*command)
    assert (refused.code, refused.out) == (2, "")
    assert "line 2" in refused.err
    assert "--encoding" in refused.err
    assert json.loads(cli(*command, "--encoding", "windows-1250").out)["tgt"] == "Řeka je čistá."
    assert "no encoding called 'czech'" in cli(*command, "--encoding", "czech").err


@pytest.mark.parametrize(
    ("command", "path", "output"),
    [
        ("import", "d/a.jsonl", "d/a.jsonl"),
        ("import", "d", "d/a.jsonl"),
        ("import", "d/a.jsonl", "link.jsonl"),
        ("import", "link.jsonl", "d/a.jsonl"),
        ("discover", "d/a.jsonl", "d/a.jsonl"),
        ("discover", "d/b.en", "d/b.de"),
    ],
)
def test_no_command_writes_over_what_it_reads(cli, tmp_path, command, path, output):
    files = {"d/a.jsonl": '{"en": "Yes", "de": "Ja"}\n', "d/b.en": "No\n", "d/b.de": "Nein\n"}
    (tmp_path / "d").mkdir()
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    (tmp_path / "link.jsonl").symlink_to("d/a.jsonl")
    ran = cli(command, tmp_path / path, *LANGUAGES, "-o", tmp_path / output)
    assert ran.code == 2
    assert "also read by this command" in ran.err
    assert {name: (tmp_path / name).read_text() for name in files} == files


@pytest.mark.parametrize("name", ["all.jsonl", "all.jsonl.xz", "all.parquet"])
def test_an_output_in_the_input_folder_is_not_read_by_the_next_run(cli, tmp_path, name):
    folder = tmp_path / "data"
    folder.mkdir()
    for rows in (1, 2):
        (folder / f"{rows}.tsv").write_text("en\tde\nYes\tJa\n")
        ran = cli("import", folder, *LANGUAGES, "-o", folder / name)
        assert ran.err == f"Read {rows} rows: {rows} kept.\n"
    assert "also read" in cli("import", folder / name, *LANGUAGES, "-o", folder / name).err
    with (folder / name).open("a") as edited:
        edited.write('{"src": "No", "tgt": "Nein"}\n')
    assert "also read" in cli("import", folder, *LANGUAGES, "-o", folder / name).err


@pytest.mark.parametrize("command", ["import", "discover"])
def test_an_output_that_cannot_be_written_is_noticed_before_reading(cli, tmp_path, command):
    (tmp_path / "out.jsonl").touch(0o444)
    ran = cli(command, tmp_path / "absent.tsv", *LANGUAGES, "-o", tmp_path / "out.jsonl")
    assert ran.code == 2
    assert "read-only" in ran.err


@pytest.mark.slow
@pytest.mark.parametrize(("k", "level"), [("3", "sentence"), ("auto", "document")])
def test_discover_finds_the_domains_and_gives_each_row_its_cluster(
    cli, trained, tmp_path, k, level
):
    data, out = tiny.write_corpus(tmp_path / "data", tiny.corpus()), tmp_path / "rows.jsonl"
    options = ["--model", trained("marian").location, "--k", k, "--level", level, "-o", out]
    options += ["--layer", "auto"] if k == "auto" else []
    found = json.loads(cli("discover", data, "--src", "en", *options, "--json").out)
    rows = list(map(json.loads, out.read_text().splitlines()))

    assert found["k"] == 3
    assert found["purity"] > 95
    assert [row["src"] for row in rows] == [pair.src for pair in tiny.corpus()]
    for number, cluster in enumerate(found["clusters"]):
        assert cluster["size"] == sum(row["cluster"] == number for row in rows)
    assert "doctor" in found["clusters"][rows[0]["cluster"]]["keywords"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--k", "many"], "--k cannot be 'many'"),
        (["--layer", "top"], "--layer cannot be 'top'"),
        (["--k", "0"], "k cannot be 0"),
        (["--model", "./none"], "cannot load the model './none'"),
    ],
)
def test_discover_refuses_bad_options(cli, tmp_path, options, message):
    ran = cli("discover", tiny.write_corpus(tmp_path, tiny.KNOWN), "--src", "en", *options)
    assert ran.code == 2
    assert message in ran.err
