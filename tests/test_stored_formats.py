"""Ensembles that earlier releases wrote must load, and damaged or newer ones are named as such.

A folder in fixtures/ is never changed. A new format adds one, with the output that it gave.
"""

import json
import os
import shutil
from pathlib import Path

import pytest

from domainmt.formats.receipts import keep_receipt
from domainmt.translation import ensemble

FIXTURES = Path(__file__).with_name("fixtures")
STORED = sorted(path.name for path in FIXTURES.glob("ensemble-*") if path.is_dir())
TODAY = FIXTURES / f"ensemble-{ensemble._FORMAT}"
FILES = sorted(path.relative_to(TODAY).as_posix() for path in TODAY.rglob("*.*"))
VERSIONED = [name for name in FILES if b'"format": ' in (TODAY / name).read_bytes()[:20]]


@pytest.fixture
def translate(cli, tmp_path, monkeypatch):
    monkeypatch.setenv("DOMAINMT_CACHE", str(tmp_path / "cache"))  # no engine from before
    # The stored output is that of the weights, before any check of their made-up language.
    monkeypatch.setattr("domainmt.translation.hypotheses.failed_checks", lambda *_: ())
    monkeypatch.setattr("domainmt.translation.hypotheses.is_suspect", lambda *_: False)
    monkeypatch.setattr("domainmt.translation.safeguards._MOST_CUTS", 0)

    def run(folder, *options, like=TODAY):
        expected = json.loads(like.with_suffix(".json").read_text(encoding="utf-8"))
        text = "".join(f"{row['source']}\n" for row in expected)
        return cli("translate", "--model", folder, *options, stdin=text.encode()), expected

    return run


def test_todays_format_has_a_fixture():
    assert TODAY.name in STORED


@pytest.mark.parametrize("engine", ["torch", "ctranslate2", "auto"])
@pytest.mark.parametrize("name", STORED)
def test_a_stored_ensemble_gives_its_stored_output(translate, name, engine):
    ran, expected = translate(
        FIXTURES / name, "--explain", "--engine", engine, like=FIXTURES / name
    )
    rows = [json.loads(line) for line in ran.out.splitlines()]
    for key in ("text", "expert"):
        assert [row[key] for row in rows] == [row[key] for row in expected]
    confidences = [row["confidence"] for row in expected]
    assert [row["confidence"] for row in rows] == pytest.approx(confidences, abs=0.01)


# transformers does without the generation settings, which domainmt never reads.
@pytest.mark.parametrize(
    "name",
    [name for name in FILES if "generation_config" not in name]
    + ["fallback/backbone.json", "fallback/config.json", "fallback/model.safetensors"],
)
def test_a_truncated_file_is_named_and_the_earlier_output_stays(translate, name, tmp_path):
    stored = TODAY if name in FILES else FIXTURES / "ensemble-3"  # whose fallback is a whole model
    folder, output = shutil.copytree(stored, tmp_path / "model"), tmp_path / "out.txt"
    os.truncate(folder / name, (folder / name).stat().st_size // 2)
    output.write_text("earlier")
    keep_receipt(output)
    ran, _ = translate(folder, "-o", output, like=stored)

    assert ran.code == 2
    assert str((folder / name).parent) in ran.err
    assert "damaged" in ran.err
    assert output.read_text() == "earlier"


@pytest.mark.parametrize("name", VERSIONED)
def test_a_part_in_a_newer_format_is_named(translate, name, tmp_path):
    file = shutil.copytree(TODAY, tmp_path / "model") / name
    file.write_text(json.dumps({"format": 99, "all": "different"}))
    ran, _ = translate(tmp_path / "model")
    assert ran.code == 2
    assert f"{file}: it is in format 99" in ran.err
