import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from domainmt.text.icu import brace_counts, to_branch
from domainmt.text.markup import keeps_markup
from domainmt.text.masking import Masker

# Like t5-small's vocabulary, this lacks braces, `<`, `Ä`, `Ö` and most of Cyrillic.
KNOWN = set(map(chr, range(33, 123))) - set("<\\^`") | set("|äöüÜßé“”„’–²мир")
MASKER = Masker(KNOWN.__contains__)


@pytest.mark.parametrize(
    "markup",
    [
        *["%s", "%%", "%1$s", "%-5.2f", "%*d", "%.*s", "%lld", "%zu", "%#x", "% d", "%@", "%Y"],
        *["%(name)s", "%(n)05d", "%(a b)r", "%<PRIu64>", "%<n>d", "%{n}", "%1", "%L2", "%NAME%"],
        *["{0}", "{}", "{name:>3}", "{0:{width}}", "{a.b[0]!r}", "{{x}}", "{{ a | b }}", "${x}"],
        *["{% if a %}", "{0, number}", "$HOME", "$(dir)", "&amp;", "&#8217;", "\\n", "`ls -l`"],
        *["<br/>", "<x2/>", '<img alt="a > b">', "<!-- note -->", "<b>%s</b>", "C:\\Users\\ann"],
        *["https://example.org/a_(b)?c=%20&d={id}#e", "www.example.org", "a.b+c@example.co.uk"],
        *["<https://example.org>", "{n, plural, one {# file} other {# files}}"],
        *["</s>", "<pad>", "<extra_id_0>", ">>deu<<", "__de__", "de_DE", "deu_Latn", "[7]", "▁"],
        *["😀", "👩‍👩‍👧", "🇩🇪", "1️⃣", "São", "Привет мир", "東京", "<", "²", "|", "[  7]"],
    ],
)
def test_markup_gets_one_marker_and_comes_back(markup):
    masked = MASKER.mask(f"See {markup}, now.")
    assert masked.text == "See [1], now."
    assert MASKER.restore(masked, "Nun [ 1 ], bitte.") == f"Nun {markup}, bitte."


@pytest.mark.parametrize(
    "prose",
    ["50% of it", "50 % in all", "50%off", "a 100%-owned firm", "5%-10% more", "a > b", "R&D; AT&T",
     "costs $5", "“it’s” – fine", "[sic]", "café", "e.g. 3.5", "meet @ noon"],
)  # fmt: skip
def test_prose_is_left_alone(prose):
    assert MASKER.mask(prose).text == prose


def test_angle_brackets_in_prose_are_no_tag():
    assert Masker(lambda _: True).mask("if a <b and c> d").text == "if a <b and c> d"


def test_an_address_ends_before_punctuation_and_chinese():
    masker = Masker(lambda _: True)
    assert masker.mask("(see http://a.org/b).").text == "(see [1])."
    assert masker.mask("请访问http://a.org/b获取").text == "请访问[1]获取"


def test_only_the_unknown_character_of_an_unspaced_script_is_masked():
    assert Masker(lambda character: character != "龘").mask("这是龘字").text == "这是[1]字"


def test_tags_are_set_off_for_the_model_and_closed_up_again():
    masked = MASKER.mask("Click <b>here</b> now<br>or later")
    assert masked.text == "Click [1] here [2] now [3] or later"
    restored = MASKER.restore(masked, "Jetzt[1] hier [2]klicken [3] oder nie")
    assert restored == "Jetzt <b>hier</b> klicken<br>oder nie"


def test_typography_needs_no_marker_and_comes_back():
    masked = MASKER.mask("Non\u2011stop for 10\u00a0km…")
    assert masked.text == "Non-stop for 10 km..."
    assert MASKER.restore(masked, "10 km Non-Stop...") == "10\u00a0km Non\u2011Stop…"


@pytest.mark.parametrize("hypothesis", ["[1]", "[1] [1] [2]", "[1] [2] [3]", "[0] [1]"])
def test_restore_refuses_wrong_markers(hypothesis):
    assert MASKER.restore(MASKER.mask("{a} of {b}"), hypothesis) is None


@pytest.mark.parametrize(
    ("src", "tgt", "expected"),
    [
        ("{a} by {b}", "von {b}: {a}", ("[1] by [2]", "von [2]: [1]")),
        ("%s of %s", "%s von %s", ("[1] of [2]", "[1] von [2]")),
        ("{a}{b} left", "{a} {b} frei", ("[1][2] left", "[1] [2] frei")),
        ("See http://a.org/en", "Siehe http://a.org/de", ("See [1]", "Siehe [1]")),
        ("in São Paulo 😀", "in São Paulo 😀", ("in [1] Paulo [2]", "in [1] Paulo [2]")),
        ("in Sao Paulo", "in ‚São Paulo’", ("in Sao Paulo", "in 'Sao Paulo’")),
        ("by Dvořák", "von Dvorak", ("by Dvorak", "von Dvorak")),
        ("Dvořák's work", "Dvořáks Werk", ("[1]'s work", "[1]s Werk")),
        ("a naïve idea", "eine naive Idee", ("a naive idea", "eine naive Idee")),
        ("%d files", "Dateien", None),
        ("one file", "%d Datei", None),
        ("%s has %d", "%d hat %s", None),
        ("Tokyo", "東京", None),
    ],
)
def test_mask_pair(src, tgt, expected):
    assert MASKER.mask_pair(src, tgt) == expected


@pytest.mark.parametrize(
    ("text", "seen", "copied"),
    [
        ("a naïve façade", "a naive facade", []),
        ("a nai\u0308ve manœuvre", "a naive manoeuvre", []),
        ("Naïve users like Dvořák", "Naive users like [1]", []),
        ("Then Dvořák took 5 µg of α", "Then [1] took 5 [2] of [3]", []),
        ('See <img src="cat.png" alt="A cat">', "See [1]", ["A cat"]),
        ('See <img title="{name}" alt="">', "See [1]", []),
        ("Say привет to 東京", "Say [1] to [2]", ["привет", "東京"]),
    ],
)
def test_common_words_lose_an_unknown_accent_and_names_keep_it(text, seen, copied):
    masked = MASKER.mask(text)
    assert (masked.text, masked.copied_words) == (seen, copied)


OWN_MARKS = [
    "|",
    "｜",
    "ä|",
    "[1]",
    "[ 2]",
    "[  1]",
    "［1］",
    "▁",
    "\ue000",
    "\ufffc",
    "{icu_count}",
]


@given(
    st.lists(st.sampled_from([*OWN_MARKS, "ä", "Ä", "a", "A", " ", "#"])).map("".join),
    st.lists(st.sampled_from(["ä|", "ä||", "ö |", "ü|", "A|", " | ", "｜", "x", " "])).map("".join),
)
def test_our_own_marks_are_kept_from_the_source_and_never_added(source, noise):
    masked = MASKER.mask(source)
    assert "|" not in masked.text
    restored = MASKER.restore(masked, f"{masked.text} {noise}")
    for mark in "|｜[]［▁\ue000\ufffc{":
        assert restored.count(mark) == source.count(mark)
    assert to_branch(brace_counts(source), source) == source


@pytest.mark.parametrize("hypothesis", ["Lösche [1]]", "Lösche [1][2", "Lösche [[1]"])
def test_what_is_left_of_a_broken_marker_is_dropped(hypothesis):
    assert MASKER.restore(MASKER.mask("Delete %s"), hypothesis) == "Lösche %s"


def test_a_run_of_flags_is_one_marker_of_whole_flags():
    masked = MASKER.mask("Go " + "🇩🇪🇫🇷" * 3)
    assert (masked.text, [span.text for span in masked.spans]) == ("Go [1]", ["🇩🇪", "🇫🇷"] * 3)


def test_a_capital_that_the_tokenizer_lacks_is_learned_and_restored():
    src, tgt = MASKER.mask_pair("Open changes", "Änderungen Öffnen")
    assert tgt == "ä|nderungen ö|ffnen"
    assert MASKER.restore(MASKER.mask(src), tgt) == "Änderungen Öffnen"


def test_a_sentence_opens_with_such_a_capital_even_from_an_untrained_model():
    assert MASKER.restore(MASKER.mask("Open it"), "öffne es") == "Öffne es"
    assert MASKER.restore(MASKER.mask("open it"), "öffne es") == "öffne es"


@pytest.mark.parametrize(
    ("source", "translation", "kept"),
    [
        ("{a} x {b}", "{b} y {a}", True),
        ("%1$s x %2$d", "%2$d y %1$s", True),
        ("%s x %d", "%d y %s", False),
        ('<a href="%s">x</a> %d', '%d <a href="%s">y</a>', False),
        ("<b>x</b> <i>y</i>", "<i>y</i> <b>x</b>", True),
        ("<b>x</b> <i>y</i>", "<b>x <i>y</b> z</i>", False),
        ("<b>x</b>", "y <b></b>", False),
        ("{b}x{/b}", "{/b}y{b}", False),
        ("%(link_start)sx%(link_end)s", "%(link_end)sy%(link_start)s", False),
        ("x", "y {", False),
        ("http://a.org page", "http://a.org-Seite", False),
    ],
)
def test_keeps_markup(source, translation, kept):
    assert keeps_markup(source, translation) is kept


def test_safeguards_import_on_a_bare_host():
    code = "import sys, domainmt.translation.safeguards; print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    )
    assert not {"torch", "lxml", "langcodes", "numpy"} & set(loaded.stdout.split())


def test_a_target_side_with_its_own_vocabulary_is_trained_on():
    pair = ("Open %s", "%s 열기")
    assert Masker(str.isascii).mask_pair(*pair) is None
    assert Masker(str.isascii, lambda _: True).mask_pair(*pair) == ("Open [1]", "[1] 열기")


def test_a_copied_word_gets_its_accents_back_but_for_a_diaeresis():
    masked = MASKER.mask("A naïve man eats jalapeños.")
    restored = MASKER.restore(masked, "Der naive Mann isst Jalapenos.")
    assert restored == "Der naive Mann isst Jalapeños."


@pytest.mark.parametrize(
    ("source", "hypothesis", "expected"),
    [
        ("Found URL", "gefundene URL", "Gefundene URL"),
        ("found URL", "gefundene URL", "gefundene URL"),
        ("Monday", "lundi", "lundi"),
        ("Restart nginx", "nginx neu starten", "nginx neu starten"),
        ("Open eBay", "eBay öffnen", "eBay öffnen"),
        ("Save the changes", "Die änderungen ändern", "Die Änderungen ändern"),
    ],
)
def test_a_translation_gets_the_capitals_that_the_model_left_out(source, hypothesis, expected):
    assert MASKER.restore(MASKER.mask(source), hypothesis) == expected
