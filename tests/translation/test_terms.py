import pytest

from domainmt.text.masking import Masker
from domainmt.translation.glossary import Glossary
from domainmt.translation.inflection import count_forms
from domainmt.translation.safeguards import translate_safely
from domainmt.translation.terms import Terms

MASKER = Masker(lambda _: True)
GLOSSARY = {"cart": "Warenkorb", "entry": "Eintrag", "Acme": "", "IT": "EDV"}


class Model:
    def __init__(self, answers):
        self.answers = answers

    def decode(self, sentences, retry=False):
        return [[self.answers[sentence]] for sentence in sentences]

    def fits(self, _):
        return True

    def matches(self, _):
        return ()


def translate(text, answers):
    def run(rows, find):
        return translate_safely([text] * len(rows), Model(answers), MASKER, "en", "de", find)

    [done] = Terms(Glossary(GLOSSARY), MASKER, "en").translate([text], run)
    return done.text, "term" in done.flags


@pytest.mark.parametrize(
    ("text", "answers", "expected"),
    [
        ("Two carts", {"Two carts": "Zwei Warenkörbe"}, ("Zwei Warenkörbe", False)),
        ("Two carts", {"Two carts": "Zwei Wagen"}, ("Zwei Wagen", True)),
        ("Of the cart", {"Of the cart": "Des Warenkorbs"}, ("Des Warenkorbs", False)),
        ("My cart", {"My cart": "Mein Wagen", "My [1]": "Mein [1]"}, ("Mein Warenkorb", False)),
        ("Acme cart", {"[1] cart": "[1] Warenkorb"}, ("Acme Warenkorb", False)),
        ("Our IT", {"Our [1]": "Unsere [1]"}, ("Unsere EDV", False)),
        ("My {cart}", {"My [1]": "Mein [1]"}, ("Mein {cart}", False)),
        (
            "A cart or a cart",
            {
                "A cart or a cart": "Ein Warenkorb oder ein Wagen",
                "A [1] or a [2]": "Ein [1] oder [2]",
            },
            ("Ein Warenkorb oder Warenkorb", False),
        ),
    ],
)
def test_a_term_is_steered_or_else_pasted_or_else_flagged(text, answers, expected):
    assert translate(text, answers) == expected


@pytest.mark.parametrize(
    ("src", "terms", "text", "held"),
    [
        ("en", GLOSSARY, "Entries, a cartoon, CARTS, Acmes", ["Eintrag", "Warenkorb"]),
        ("fr", {"carte bancaire": "bank card"}, "les cartes bancaires", ["bank card"]),
        ("de", {"Rechnung": "invoice"}, "die Rechnungen", ["invoice"]),
        ("fi", {"cart": "Warenkorb"}, "carts", []),
    ],
)
def test_inflected_sources_steer(src, terms, text, held):
    assert [match.tgt for match in Terms(Glossary(terms), MASKER, src).held(text)] == held


@pytest.mark.parametrize(
    ("term", "text", "count"),
    [
        ("Konto", "Konten, Kontonummer, &Konto", 3),
        ("Konto", "Kontakt", 0),
        ("Ort", "Orte sortieren", 1),
        ("roter Wagen", "des roten Wagens", 1),
        ("корзина", "в корзине", 1),
    ],
)
def test_forms_of_a_translation(term, text, count):
    assert count_forms(term, text) == count
