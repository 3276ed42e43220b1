import json

import pytest

from domainmt.text.masking import Masker
from domainmt.text.segment import Match, Translation
from domainmt.translation.outputs import read_outputs, read_translations, write_outputs
from domainmt.translation.safeguards import translate_safely

MASKER = Masker(lambda character: character < "\u0100")
LONG = "Close the lid of the machine, and wait until the red light goes off."
FIRST, SECOND = (
    "Schließen Sie den Deckel der Maschine",
    "und warten Sie, bis das rote Licht ausgeht.",
)


class Scripted:
    """Knows only the beams that it was told. A retry gives the same, unless told otherwise."""

    def __init__(self, first, again=None, stored=None):
        self.beams, self.stored, self.retried = (first, first | (again or {})), stored or {}, []

    def fits(self, sentence):
        return True

    def matches(self, sentence):
        return self.stored.get(sentence, ())

    def decode(self, sentences, *, retry=False):
        self.retried += sentences if retry else []
        return [self.beams[retry][sentence] for sentence in sentences]


def translate(text, decoder, max_length=None):
    [found] = translate_safely([text], decoder, MASKER, "en", "de", max_lengths=[max_length])
    return found.text, found.flags


def test_a_later_hypothesis_that_passes_needs_no_retry():
    decoder = Scripted({"Stay 6 feet away.": ["Bleib 6 Meter weg.", "Bleib 6 Fuß weg."]})
    assert translate("Stay 6 feet away.", decoder) == ("Bleib 6 Fuß weg.", ())
    assert decoder.retried == []


@pytest.mark.parametrize(
    ("source", "stored", "right", "flag"),
    [
        ("Take 50 mg daily.", "Täglich 5 mg nehmen.", "Täglich 50 mg nehmen.", "number"),
        ("Disable the shop", "Den Shop aktivieren", "Den Shop deaktivieren", "negation"),
    ],
)
def test_a_near_miss_is_retried_and_at_last_flagged(source, stored, right, flag):
    assert translate(source, Scripted({source: [stored]}, {source: [right]})) == (right, ())
    assert translate(source, Scripted({source: [stored]})) == (stored, (flag,))


def test_a_hypothesis_that_may_pass_by_chance_is_flagged():
    decoder = Scripted({"Unpin the chat": ["Den Chat anheften", "Den Chat entsorgen"]})
    assert translate("Unpin the chat", decoder) == ("Den Chat entsorgen", ("unsure",))
    decoder = Scripted({"Unlock the chat": ["Den Chat sperren", "Den Chat entsperren"]})
    assert translate("Unlock the chat", decoder) == ("Den Chat entsperren", ())


@pytest.mark.parametrize(
    ("source", "vague", "right"),
    [
        ("Unlink your account", "Ihr Konto deaktivieren", "Ihr Konto trennen"),
        ("Unpublish the page", "Seite nicht veröffentlichen", "Veröffentlichung aufheben"),
        ("Save As", "Speichern", "Speichern unter"),
    ],
)
def test_a_first_choice_may_be_a_guess_too(source, vague, right):
    assert translate(source, Scripted({source: [vague]})) == (vague, ("unsure",))
    assert translate(source, Scripted({source: [vague, right]})) == (right, ())


def test_a_lost_clause_is_translated_apart():
    first, second = LONG.replace(", ", ",|").split("|")
    beams = {LONG: [f"{FIRST}."], first: [f"{FIRST}."], second: [SECOND.replace("u", "U", 1)]}
    assert translate(LONG, Scripted(beams)) == (f"{FIRST}, {SECOND}", ())
    assert translate(LONG, Scripted(beams | {second: ["und."]}))[1] == ("omission",)


def test_a_later_hypothesis_with_a_clause_more_is_preferred():
    whole = f"{FIRST}, {SECOND}"
    assert translate(LONG, Scripted({LONG: [f"{FIRST} und warten Sie.", whole]})) == (whole, ())


def test_a_sentence_of_the_models_own_is_no_clause_more():
    short = f"{FIRST} und warten Sie."
    first, second = LONG.replace(", ", ",|").split("|")
    beams = {
        LONG: [short, f"{short} Das Licht ist rot."],
        first: [FIRST],
        second: ["und warten Sie."],
    }
    assert "Licht" not in translate(LONG, Scripted(beams))[0]


def test_a_text_has_the_flags_of_its_sentences_and_branches():
    beams = {"Wait 5 days.": ["Warte 6 Tage."], "Do not go.": ["Geh jetzt."], "Hi [1]!": ["Hallo!"]}
    text = "Hi %s! Do not go. {n, select, other {Wait 5 days.}}"
    assert translate(text, Scripted(beams))[1] == ("number", "negation", "repaired")


def test_a_plural_form_that_the_source_lacks_is_added_and_doubted():
    decoder = Scripted({"files": ["Dateien"]})
    assert translate("{n, plural, other {files}}", decoder) == (
        "{n, plural, one {Dateien} other {Dateien}}",
        ("unsure",),
    )


def test_words_that_the_model_cannot_read_are_flagged():
    assert translate("привет", Scripted({})) == ("привет", ("untranslated",))


@pytest.mark.parametrize(
    ("source", "shown", "hypothesis", "flags"),
    [
        ("Rēinstall the game.", "[1] the game.", "[1] das Spiel.", ("untranslated",)),
        ("Antonín Dvořák wrote it.", "Antonín [1] wrote it.", "Antonín [1] schrieb es.", ()),
        ("The offer has EXPIRED.", None, "Das Angebot ist EXPIRED.", ("untranslated",)),
        ("The offer is for UNESCO.", None, "Das Angebot ist für UNESCO.", ()),
    ],
)
def test_a_copied_word_is_flagged_unless_it_is_a_name(source, shown, hypothesis, flags):
    assert translate(source, Scripted({shown or source: [hypothesis]}))[1] == flags


def test_capitals_are_restored_around_placeholders():
    decoder = Scripted({"Your order [1] is late": ["Ihre Bestellung [1] ist spät"]})
    assert translate("YOUR ORDER {id} IS LATE", decoder) == ("IHRE BESTELLUNG {id} IST SPÄT", ())


@pytest.mark.parametrize(
    ("room", "expected"),
    [(20, ("Änderungen speichern", ())), (19, ("Änderungen sichern", ())),
     (9, ("Änderungen speichern", ("length",)))],
)  # fmt: skip
def test_a_hypothesis_that_fits_is_preferred_but_not_a_wrong_one(room, expected):
    decoder = Scripted({"Save changes": ["Änderungen speichern", "Nicht", "Änderungen sichern"]})
    assert translate("Save changes", decoder, room) == expected


def test_only_the_whole_text_has_to_fit():
    decoder = Scripted({"Go.": ["Gehen Sie."], "Come over here.": ["Komm her."]})
    assert translate("Go. Come over here.", decoder, 20) == ("Gehen Sie. Komm her.", ())


def test_the_three_most_similar_stored_pairs_are_named_and_stored(tmp_path):
    a, b, c, d = (Match(name, name.upper(), n / 10, "old.po") for n, name in enumerate("abcd"))
    decoder = Scripted(
        {"Go.": ["Geh."], "Come.": ["Komm."]}, stored={"Go.": [a, d], "Come.": [b, c, d]}
    )
    [translation] = translate_safely(["Go. Come."], decoder, MASKER, "en", "de")
    assert translation.matches == (d, c, b)

    write_outputs(tmp_path / "out.jsonl", [translation, Translation("x", flags=("unit",))])
    first, second = read_translations(tmp_path / "out.jsonl")
    assert first["matches"][0] == {"src": "d", "tgt": "D", "similarity": 0.3, "origin": "old.po"}
    assert (first["flags"], second["flags"], second["matches"]) == ([], ["unit"], [])


def test_translations_that_were_stored_without_flags_are_read(tmp_path):
    (tmp_path / "old.jsonl").write_text(json.dumps({"text": "Geh.", "repaired": False}) + "\n")
    assert read_outputs(tmp_path / "old.jsonl") == ["Geh."]
