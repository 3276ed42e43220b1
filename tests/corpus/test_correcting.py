"""From a project's corrections to the tables that are trained on and scored."""

import importlib
from pathlib import Path

import pytest

from domainmt.corpus.cleaning import Cleaning
from domainmt.corpus.correcting import VERSION, apply_corrections
from domainmt.corpus.table import read_table, write_table
from domainmt.memory.corrections import CorrectionLog
from domainmt.memory.journal import ProjectJournal
from domainmt.text.pair import Pair

import_corrections = importlib.import_module("domainmt.pipeline.stages.import")._import_corrections

SAVE, OPEN, CAPPED = Pair("Save", "Sichern"), Pair("Open", "Öffnen"), Pair("Print", "Drucken")
DEV, TEST, GENERAL = Pair("Close", "Zu"), Pair("Café menu", "Karte"), Pair("Rain", "Regen")
TABLES = {
    "train": [SAVE, OPEN],
    "pairs": [SAVE, OPEN, CAPPED],
    "dev": [DEV],
    "test": [TEST],
    "held_out": [DEV, TEST],
    "general_dev": [],
    "general_test": [GENERAL],
}


@pytest.fixture
def log(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return CorrectionLog.of_project(tmp_path, "en", "de")


def corrected():
    """The counts, and the tables that changed."""
    files = {name: Path(f"corpus/{name}.parquet") for name in TABLES}
    for name, file in files.items():
        write_table(TABLES[name], file)
    import_corrections("en", "de", Path("imported"))
    counts = apply_corrections(Path("imported"), Path("corpus"), ("en", "de"), Cleaning())
    tables = {name: list(read_table(file)) for name, file in files.items()}
    return counts, {name: pairs for name, pairs in tables.items() if pairs != TABLES[name]}


def test_with_no_corrections_nothing_changes(log):
    assert corrected() == ({}, {})


def test_learned_pairs_replace_older_ones_and_forgotten_ones_go(log):
    new = [Pair("Save", "Speichern"), Pair("Quit", "Beenden")]
    log.learn([Pair("Save", "Retten")])
    log.learn([*new, Pair("Long", "lang " * 200)])
    log.forget([OPEN, CAPPED._replace(tgt="Druck")])
    counts = {"added": 2, "removed": 2, "held_out": 0}
    assert corrected() == (counts, {"train": new, "pairs": [CAPPED, *new]})
    assert Path("imported", VERSION).read_text() == log.version


def test_no_correction_reaches_a_score(log):
    new = [Pair("Close", "Schließen"), Pair(" Cafe\u0301\u00a0menu", "Speisekarte")]
    log.learn([*new, Pair("Rain", "Niederschlag")])
    log.forget([TEST])
    assert corrected() == ({"added": 0, "removed": 0, "held_out": 2}, {"held_out": new})


def test_an_older_version_of_the_corrections_gives_the_older_tables(log, caplog):
    log.forget([OPEN])
    [file] = ProjectJournal(Path()).shared()
    older, tables = file.read_bytes(), corrected()
    log.forget([SAVE])
    assert "older corrections/" not in caplog.text
    file.write_bytes(older)
    assert corrected() == tables
    assert "older corrections/" in caplog.text
