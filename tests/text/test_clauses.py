import pytest

from domainmt.text.clauses import as_clause, split_clauses
from domainmt.text.markup import find_markup


@pytest.mark.parametrize(
    "text",
    [
        "Take the red, ripe and sweet apples;| leave the rest on the tree.",
        "Close the lid of the box| and wait for the light.",
        "When the light goes off,| take out the cup and the spoon.",
        "Run `a, b and c, d` in the shell,| then leave it.",
        "Yes, that is the one I meant.",
        "It weighs 1,250 tonnes in dry weather.",
        "Salt and pepper",
    ],
)
def test_where_a_sentence_is_cut(text):
    sentence = text.replace("|", "")
    parts = split_clauses(sentence, find_markup(sentence), "en")
    assert parts == (["", *text.replace("| ", "| |").split("|"), ""] if "|" in text else None)


@pytest.mark.parametrize(
    ("source", "translation", "expected"),
    [
        ("When it ends,", "Wenn es endet.", "Wenn es endet,"),
        ("Delete this", "Dies löschen?", "Dies löschen"),
        ("and wait.", ", Und warte.", "und warte."),
        ("water is cold.", "Wasser ist kalt.", "Wasser ist kalt."),
        ("you may go.", "Sie dürfen gehen.", "Sie dürfen gehen."),
    ],
)
def test_a_clause_is_no_sentence(source, translation, expected):
    assert as_clause(source, translation, "de") == expected
