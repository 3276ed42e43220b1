from domainmt.memory.exact import Memory, read_memory
from domainmt.text.pair import Pair


def test_matches_are_exact_and_keep_outer_space():
    memory = Memory([Pair("Open café", "Café öffnen")])
    assert memory.get("  Open cafe\u0301\n") == "  Café öffnen\n"
    assert [memory.get(text) for text in ("open café", "Open café.", " ")] == [None] * 3


def test_one_line_stays_one_line():
    memory = Memory([Pair("Hi there", "Hallo\ndu"), Pair("a\nb", "c\nd")])
    assert (memory.get("Hi there"), memory.get("a\nb")) == ("Hallo du", "c\nd")


def test_the_later_file_wins(tmp_path):
    (tmp_path / "old.tsv").write_text("en\tde\nSave\tSichern\nOpen\tAuf\n")
    (tmp_path / "new.csv").write_text("de,en\nSpeichern,Save\n")
    memory = read_memory([tmp_path / "old.tsv", tmp_path / "new.csv"], "en", "de")
    assert (memory.get("Save"), memory.get("Open")) == ("Speichern", "Auf")
