import json

import pytest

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
