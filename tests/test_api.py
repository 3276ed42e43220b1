"""`domainmt.load`, and the translator that it gives."""

import sys
from pathlib import Path

import polib
import pytest

import domainmt
from tests.ensembles import SAYINGS
from tests.projects import CHECKOUT, sh
from tests.tiny import KNOWN, write_corpus

FIRST, OTHER = KNOWN[0], KNOWN[-1]


@pytest.fixture
def load(trained):
    model = Path(trained("marian").location)
    return lambda **options: domainmt.load(model, src="en", tgt="de", engine="torch", **options)


def test_importing_the_package_loads_nothing_else():
    script = "import sys, domainmt; print([name for name in sys.modules if 'domainmt' in name])"
    assert sh(CHECKOUT, sys.executable, "-c", script) == "['domainmt']\n"
    assert not hasattr(domainmt, "loads")


def test_one_text_gives_one_translation_and_many_give_a_list(load):
    translator = load()
    assert translator.translate(FIRST.src).text == FIRST.tgt
    found = translator.translate(text for text in (OTHER.src, "", FIRST.src))
    assert [each.text for each in found] == [OTHER.tgt, "", FIRST.tgt]
    assert (translator.src, translator.tgt, translator.translate([])) == ("en", "de", [])


def test_a_document_goes_to_one_expert(ensemble):
    translator = domainmt.load(ensemble.folder, engine="torch")
    texts = [pair.src for pair in KNOWN[:5]]  # four of the clinic, and one of the shop
    assert translator.translate(texts)[-1].text == SAYINGS[1]
    assert {each.expert for each in translator.translate_document(texts)} == {0}


def test_what_it_learns_counts_at_once_and_lasts_if_there_is_a_file(load, tmp_path):
    def known(translator):
        return translator.translate(FIRST.src).text

    passing, lasting = load(), load(corrections=tmp_path / "kept.jsonl")
    for translator in (passing, lasting):
        assert known(translator) == FIRST.tgt
        assert [translator.learn(FIRST.src, "Berichtigt.") for _ in range(2)] == [True, False]
        assert known(translator) == "Berichtigt."
    assert known(load()) == FIRST.tgt
    assert known(load(corrections=tmp_path / "kept.jsonl")) == "Berichtigt."
    assert lasting.forget(FIRST.src, "Berichtigt.")
    assert known(lasting) == FIRST.tgt


def test_files_are_learned_and_forgotten_even_from_the_memory(load, tmp_path):
    old = write_corpus(tmp_path / "old", [FIRST._replace(tgt="Veraltet.")])
    new = write_corpus(tmp_path / "new", [OTHER._replace(tgt="Berichtigt.")])
    translator = load(memory=str(old))
    assert translator.translate(FIRST.src).text == "Veraltet."
    assert (translator.learn_file(new), translator.forget_file(old)) == (1, 1)
    found = translator.translate([FIRST.src, OTHER.src])
    assert [each.text for each in found] == [FIRST.tgt, "Berichtigt."]


def test_a_folder_is_done_again_only_after_a_correction(load, tmp_path):
    source, target, translator = tmp_path / "in", tmp_path / "out", load()
    source.mkdir()
    (source / "a.pot").write_text(f'msgid "{FIRST.src}"\nmsgstr ""\n')
    [output] = translator.translate_file(source, target).written
    assert polib.pofile(output)[0].msgstr == FIRST.tgt
    assert translator.translate_file(source, target).written == []
    translator.learn(FIRST.src, "Berichtigt.")
    assert translator.translate_file(source, target).written == [output]
    assert polib.pofile(output)[0].msgstr == "Berichtigt."


def test_a_file_is_filled_but_never_over_the_glossary(load, tmp_path):
    (tmp_path / "a.pot").write_text(f'msgid "{FIRST.src}"\nmsgstr ""\n')
    (tmp_path / "a.tsv").write_text(f"en\tde\n{FIRST.src}\t\n")
    (terms := tmp_path / "terms.tsv").write_text("en\tde\nzebra\tZebra\n")
    translator = load(glossary=terms)
    summary = translator.translate_file(str(tmp_path / "a.pot"), str(tmp_path / "de.po"))
    assert (summary.counts["filled"], polib.pofile(tmp_path / "de.po")[0].msgstr) == (1, FIRST.tgt)
    with pytest.raises(domainmt.InputError, match="would be lost"):
        translator.translate_file(tmp_path / "a.tsv", terms)


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"model": "none"}, "there is no model 'none'"),
        ({"beam": 0}, "beam cannot be 0"),
        ({"engine": "torhc"}, "Did you mean 'torch'"),
        ({"glossary": "none.tsv"}, "no such file"),
        ({}, "not in a domainmt project"),
    ],
)
def test_bad_arguments_are_named(given, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(domainmt.InputError, match=message):
        domainmt.load(**given)


def test_a_missing_value_among_the_texts_is_named(load):
    with pytest.raises(domainmt.InputError, match="text 2 is nan"):
        load().translate([FIRST.src, float("nan")])
