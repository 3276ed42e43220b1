import pytest

from domainmt.text.masking import Masker
from domainmt.translation.glossary import Glossary
from domainmt.translation.safeguards import markup_shown, translate_safely

MASKER = Masker(str.isascii)


class Scripted:
    """Gives the beams that it was told, and otherwise the sentence in capitals."""

    def __init__(self, first=None, again=None, limit=200):
        self.beams, self.limit, self.calls = (first or {}, again or first or {}), limit, []

    def matches(self, sentence):
        return ()

    def fits(self, sentence):
        return len(sentence) <= self.limit

    def decode(self, sentences, *, retry=False):
        self.calls.append((list(sentences), retry))
        return [self.beams[retry].get(sentence, [sentence.upper()]) for sentence in sentences]


def translate(text, decoder, glossary=None):
    [translation] = translate_safely(
        [text], decoder, MASKER, "en", "de", glossary and glossary.find
    )
    return translation.text, translation.repaired


def test_all_sentences_are_decoded_once_and_together():
    decoder = Scripted()
    texts = [" One. Two %s.\n", "", "12 + 3", "%s: {x}", "Two %d.\tThree"]
    translations = translate_safely(texts, decoder, MASKER, "en", "de")
    expected = [" ONE. TWO %s.\n", "", "12 + 3", "%s: {x}", "TWO %d.\tTHREE"]
    assert [translation.text for translation in translations] == expected
    assert decoder.calls == [(["One.", "Two [1].", "Three"], False)]


def test_a_long_sentence_is_cut_to_fit_and_loses_nothing():
    text = " ".join(f"word{number}" for number in range(200))
    decoder = Scripted(limit=50)
    assert translate(text, decoder) == (text.upper(), False)
    assert max(map(len, decoder.calls[0][0])) <= 50


def test_a_later_hypothesis_with_its_markers_right_is_no_repair():
    decoder = Scripted({"[1] has [2]": ["[2] bei [1]", "[1] hat [2]"]})
    assert translate("%s has %d", decoder) == ("%s hat %d", False)
    assert translate("{a} has {b}", decoder) == ("{b} bei {a}", False)


@pytest.mark.parametrize("bad", [[], [""], ["..."], ["Datei die Datei die Datei die Datei die"]])
def test_empty_and_runaway_output_is_retried(bad):
    decoder = Scripted({"The file": bad}, {"The file": ["Die Datei"]})
    assert translate("The file\nGo.", decoder) == ("Die Datei\nGO.", False)
    assert decoder.calls[1:] == [(["The file"], True)]


def test_repetition_in_the_source_is_no_runaway():
    decoder = Scripted({"No, no, no, no!": ["Nein, nein, nein, nein!"]})
    assert translate("No, no, no, no!", decoder) == ("Nein, nein, nein, nein!", False)


@pytest.mark.parametrize(
    ("source", "hypothesis", "mended"),
    [
        ("Delete %s now.", "Lösche jetzt.", "Lösche %s jetzt."),
        ("Hello %s!", "Hallo!", "Hallo %s!"),
        ("Delete %s", "[1] und [1] löschen [5]", "%s und löschen"),
        ("%s has %d", "[2] hat [1]", "%s hat %d"),
        ("<b>Save</b> it", "Speichere es", "<b>Speichere</b> es"),
        (
            "Go <b>here</b> for %d files",
            "Geh hier [1] für [3] Dateien",
            "Geh <b>hier</b> für %d Dateien",
        ),
        ("Save", "Speichern<unk> {", "Speichern"),
    ],
)
def test_repairs_are_flagged(source, hypothesis, mended):
    decoder = Scripted({MASKER.mask(source).text: [hypothesis]})
    assert translate(source, decoder) == (mended, True)


def test_no_percent_sign_is_added_to_any_sentence_of_a_format_string():
    decoder = Scripted({"Save ten percent.": ["Spare 10 %."]})
    assert translate("Save ten percent.", decoder) == ("Spare 10 %.", False)
    assert translate("Hi %s. Save ten percent.", decoder) == ("HI %s. Spare 10 ％.", True)


def test_a_hopeless_sentence_is_halved_and_at_last_copied():
    assert translate("red, green", Scripted({"red, green": []})) == ("RED, GREEN", True)
    assert translate("red", Scripted({"red": []})) == ("red", True)


def test_a_wrapped_sentence_is_translated_whole():
    decoder = Scripted()
    text = "This line was wrapped by an editor\nin the middle."
    assert translate(text, decoder) == (text.upper(), False)
    assert decoder.calls == [([text.replace("\n", " ")], False)]


def test_icu_keeps_its_syntax_and_translates_its_branches():
    message = "{g, select, male {%s {n, plural, offset:1 one {%s} other {# %s {x}}}} other {%s}}"
    words = ("he has", "none", "in", "they")
    expected = message % tuple(map(str.upper, words))
    assert translate(f"Now {message % words}.", Scripted()) == (f"NOW {expected}.", False)


def test_glossary_terms_reach_the_model_as_markers():
    decoder, glossary = Scripted(), Glossary({"cart": "Warenkorb", "St. Anne": ""})
    text = "Your cart at St. Anne: http://a.org/cart\ncart"
    expected = "YOUR Warenkorb AT St. Anne: http://a.org/cart\nWarenkorb"
    assert translate(text, decoder, glossary) == (expected, False)
    assert decoder.calls == [(["Your [1] at [2]: [3]"], False)]


def test_block_tags_stay_in_place_and_are_not_counted_as_the_models_work():
    decoder, text = Scripted(), "<ul><li>One <b>two</b></li>\n<li>Three. %s</li></ul>"
    expected = "<ul><li>ONE <b>TWO</b></li>\n<li>THREE. %s</li></ul>"
    assert translate(text, decoder) == (expected, False)
    assert decoder.calls == [(["One [1] two [2]", "Three."], False)]
    assert markup_shown(text, MASKER, "en") == ["<b>", "</b>"]


def test_sentences_do_not_make_markup_between_them():
    assert translate("<a;a\n>", Scripted({"<a;a": ["A;<a"]})) == ("<a;a\n>", True)
