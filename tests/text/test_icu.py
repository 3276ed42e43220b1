import pytest

from domainmt.text.icu import with_categories

COUNTED = "one {# file} other {# files}"
WORDED = "one {a file} other {# files}"
SLAVIC = "few {# files} many {# files} other {# files}"


@pytest.mark.parametrize(
    ("language", "branches", "expected"),
    [
        ("de", COUNTED, COUNTED),
        ("de", WORDED, WORDED),
        ("de", "=1 {a file} other {# files}", "=1 {a file} other {# files}"),
        ("ja", COUNTED, COUNTED),
        ("xx", COUNTED, COUNTED),
        ("fr", COUNTED, COUNTED),
        ("fr", WORDED, "=1 {a file} one {# files} other {# files}"),
        ("pl", WORDED, f"one {{a file}} {SLAVIC}"),
        ("ru", COUNTED, f"one {{# file}} {SLAVIC}"),
        ("ru", WORDED, f"=1 {{a file}} one {{# files}} {SLAVIC}"),
        ("cs", "other{{n} files} one{a file}", "few {{n} files} other{{n} files} one{a file}"),
    ],
)
def test_a_plural_gets_the_languages_categories(language, branches, expected):
    text = "See {n, plural, %s} or {m, plural, %s}."
    completed = with_categories(text % (branches, branches), language)
    assert completed == text % (expected, expected)
    assert with_categories(completed, language) == completed


def test_a_choice_has_no_categories_and_an_ordinal_has_its_own():
    choice = "{plural, select, one {he} other {they}}"
    assert with_categories(choice, "ru") == choice
    ordinal = "{n, selectordinal, %sother {#th}}"
    assert with_categories(ordinal % "", "fr") == ordinal % "one {#th} "
