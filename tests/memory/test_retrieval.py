import logging

import pytest

from domainmt.memory import store
from domainmt.memory.folder import open_memory, read_store, write_stores
from domainmt.memory.index import words_of
from domainmt.memory.retrieval import Memory
from domainmt.memory.store import Store
from domainmt.text.pair import Pair

PAIRS = [
    Pair("Delete the selected order", "Die gewählte Bestellung löschen", "shop.po#orders"),
    Pair("Delete the selected ticket", "Das gewählte Ticket löschen"),
    Pair("Delete the selected event", "Die gewählte Veranstaltung löschen"),
    Pair("Print an invoice", "Eine Rechnung drucken", label="billing"),
    Pair("The weather is fine", "Das Wetter ist schön"),
]


def memory_of(*stores):
    return Memory([Store.anew(pairs) for pairs in stores])


def exact(memory, text):
    return (found := memory.exact(text)) and found.text


def test_matches_are_exact_and_keep_outer_space():
    memory = memory_of([Pair("Open café", "Café öffnen")])
    assert exact(memory, "  Open cafe\u0301\n") == "  Café öffnen\n"
    assert [exact(memory, text) for text in ("open café", "Open café.", " ")] == [None] * 3


def test_one_line_stays_one_line():
    memory = memory_of([Pair("Hi there", "Hallo\ndu"), Pair("a\nb", "c\nd")])
    assert (exact(memory, "Hi there"), exact(memory, "a\nb")) == ("Hallo du", "c\nd")


def test_the_later_file_wins(tmp_path):
    (tmp_path / "old.tsv").write_text("en\tde\nSave\tSichern\nOpen\tAuf\n")
    (tmp_path / "new.csv").write_text("de,en\nSpeichern,Save\n")
    memory = Memory([read_store([tmp_path / "old.tsv", tmp_path / "new.csv"], "en", "de")])
    assert (exact(memory, "Save"), exact(memory, "Open")) == ("Speichern", "Auf")
    assert [match.tgt for match in memory.similar("Save all")] == ["Speichern"]
    assert (memory.exact("Save").flags, memory.exact("Open").flags) == (("ambiguous",), ())


def test_the_later_store_wins():
    memory = memory_of([Pair("Save", "Sichern")], [Pair("Save", "Speichern")])
    assert exact(memory, "Save") == memory.similar("Save all")[0].tgt == "Speichern"
    assert memory.exact("Save").flags == ()


def test_pairs_are_chosen_to_cover_the_sentence():
    found = memory_of(PAIRS).similar("Delete the selected order and print an invoice")
    assert [(match.src, match.similarity, match.origin) for match in found[:2]] == [
        ("Delete the selected order", 0.5, "shop.po#orders"),
        ("Print an invoice", 0.38, "billing"),
    ]
    assert "The weather is fine" not in [match.src for match in found]


def test_a_sentence_is_found_within_a_stored_paragraph_whose_sides_agree():
    text = "This cannot be undone. The invoice is deleted."
    cut, whole = (
        memory_of([Pair(text, tgt)]).similar("The invoice is printed.")[0].tgt
        for tgt in ("Das ist endgültig. Die Rechnung wird gelöscht.", "Sie wird z. B. gelöscht.")
    )
    assert (cut, whole) == ("Die Rechnung wird gelöscht.", "Sie wird z. B. gelöscht.")


@pytest.mark.parametrize("pairs", [[], PAIRS])
@pytest.mark.parametrize("sentence", ["Quantum chromodynamics", "…", ""])
def test_an_empty_or_unrelated_memory_offers_nothing(pairs, sentence):
    assert memory_of(pairs).similar(sentence) == []
    assert memory_of(pairs).exact(sentence) is None


def test_an_empty_file_or_folder_is_an_empty_memory(tmp_path, caplog):
    (tmp_path / "none").mkdir()
    (tmp_path / "new.tsv").write_text("en\tde\n")
    assert len(read_store([tmp_path / "none", tmp_path / "new.tsv"], "en", "de")) == 0
    assert caplog.text.count("the memory has no pairs from") == 2


def test_a_text_has_the_words_of_its_masked_form():
    assert words_of("&Delete <b>%(name)s</b>?") == words_of("Delete [1] [2] [3]?")
    assert words_of("删除订单") == list("删除订单")


def test_the_index_is_cached_by_its_sources(tmp_path, monkeypatch, caplog):
    monkeypatch.setenv("DOMAINMT_CACHE", str(tmp_path))
    monkeypatch.setattr(store, "_WORTH_CACHING", 1)
    caplog.set_level(logging.INFO, "domainmt")
    corrected = [pair._replace(tgt="neu") for pair in PAIRS]
    stores = [Store.of(pairs) for pairs in (PAIRS, corrected, PAIRS[::-1])]
    assert caplog.text.count("Indexing 5 stored pairs") == 2
    assert [exact(Memory([each]), PAIRS[0].src) for each in stores] == [
        PAIRS[0].tgt,
        "neu",
        PAIRS[0].tgt,
    ]


@pytest.mark.parametrize(
    "name", ["index.json", "arrays/similar/rows.npy", "arrays/exact/terms.npy"]
)
@pytest.mark.parametrize(
    "damage", [lambda data: data[:-4], lambda data: data[:-4] + b"\xff" * 4, None]
)
def test_a_damaged_index_is_made_again(tmp_path, name, damage):
    write_stores(PAIRS, [], tmp_path)
    sound = open_memory(tmp_path, True).similar("Print the selected invoice")
    file = tmp_path / "train" / name
    file.write_bytes(damage(file.read_bytes())) if damage else file.unlink()
    memory = open_memory(tmp_path, True)
    assert memory.similar("Print the selected invoice") == sound != []
    assert [exact(memory, pair.src) for pair in PAIRS] == [pair.tgt for pair in PAIRS]


def test_a_pair_that_shares_only_markup_is_no_match():
    memory = memory_of(
        [Pair("<a href>{text}</a>", "<a href>{text}</a>"), Pair("{a} ends", "{a} endet")]
    )
    assert memory.similar("expires [1] [2]") == []
    assert [match.tgt for match in memory.similar("ends [1] [2]")] == ["{a} endet"]
