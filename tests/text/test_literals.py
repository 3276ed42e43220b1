"""Placeholder dialects and code-like words are masked, and prose that looks like them is not."""

import pytest

from domainmt.text.masking import Masker
from domainmt.translation.glossary import Glossary

MASKER = Masker(lambda _: True)
DIALECTS = {
    "Apple": ["%@", "%1$@", "%2$lld", "%#@files@", "%1$#@files@", r"\(user.name)"],
    "Qt": ["%1", "%n", "%Ln", "%L1"],
    "Python and .NET": ["%(n).2f", "{0:N2}", "{0,-10}", "{name!r}", "${name}"],
    "Ruby": ["%{count}", "%<count>d", "#{user.name}", "<%= link_to 'x', y %>"],
    "shell and PHP": ["$PATH", "${HOME:-x}", "$(pwd)", "$user->name", "$row['id']", "{$name}"],
    "Symfony": ["%name%", "%id%", "%firstName%", "%user.name%", "%first-name%", "{{ limit }}"],
    "Laravel": [":attribute", ":Name", ":other_field"],
    "Drupal": ["@count", "%title", "%site", "%site_name", "!link", "[node:title]"],
    "i18next and Vue": ["{{- name}}", "$t(a.b)", '$t(n, {"count": 2})', "@:common.ok", "__name__"],
    "Mustache and Fluent": ["{{{html}}}", "{{#items}}", "{ $name }", "{ -brand }"],
    "Chrome": ["$USER$", "$user_name$", "$1"],
    "mail": ["*|FNAME|*", "[first_name]", "[NAME]", "[[name]]", "%%name%%", "@VERSION@"],
    "Phrase and WordPress": ["{1}", '[gallery size="large" link="file"]'],
    "reStructuredText": ["``max size``", ":class:`Foo`", ":py:func:`a.b`", "|release|"],
    "dates": ["dddd, MMMM d, yyyy", "YYYY-MM-DD", "HH:mm:ss", "h:mm a", "dd.MM.yy", "MMMM"],
    "identifiers": ["old_files", "MAX_SIZE", "_private", "startDateTime", "setURL", "isOpen"],
    "types": ["NullPointerException", "ValueError", "IOError", "std::vector", "0x1F", "#ff0000"],
    "calls": ["main()", "os.path.join(a, b)", "get_user(id)", "mode=fast"],
    "options": ["--dry-run", "--out=a.txt", "-v", "-xzf"],
    "files": [
        "user_settings.backup.json",
        "my-notes.txt",
        "*.csv",
        ".gitignore",
        "%s.bak",
        "a.txt",
    ],
    "paths": ["/usr/local/bin", "~/.config/app", "../src", "src/app/main.py", "/home/%s/notes"],
    "Windows": [r"\\server\share", r"%APPDATA%\Acme", r"HKLM\Software\Acme", "PHOTO.JPG"],
}


@pytest.mark.parametrize("code", [code for codes in DIALECTS.values() for code in codes])
def test_code_gets_one_marker_and_comes_back(code):
    masked = MASKER.mask(f"Please use {code} here.")
    assert masked.text == "Please use [1] here."
    assert MASKER.restore(masked, "Hier [1] nehmen.") == f"Hier {code} nehmen."


@pytest.mark.parametrize(
    "prose",
    ["R&D and Q&A", "up 5%, e.g. at 9:30 a.m.", "an iPhone from eBay", "McDonald on YouTube",
     "$5 or $1.50", "$1 million", "5 mL at pH 7, 120 mmHg", "and/or km/h", "he/she/they", "24/7",
     "the file(s)", "Article 5(a)", "[sic] [O Muhammad] [HIV]", "-I see. -You do?", "Note: this",
     "well--and then", "a Ph.D. in the U.S.", "Done.Next", "we are #1", "about ~5 m", "5 * 3 * 2",
     "p=0.05 [n=20]", "10 mm", "Mmm, yes", "pre- and post-war", "i.e.,this", "wait...what",
     "If x <y and the total = 5, reject the order, unless z> 3."],
)  # fmt: skip
def test_prose_is_left_alone(prose):
    assert MASKER.mask(prose).text == prose


@pytest.mark.parametrize(
    ("opening", "closing"),
    [("{1>", "<1}"), ("{b>", "<b}"), ("[b]", "[/b]"), ("[color=red]", "[/color]"), ("**", "**"),
     ("[button]", "[/button]"), (":ref:`", " <page>`"), ("`", " <https://a.org>`_"), ("_", "_")],
)  # fmt: skip
def test_the_text_between_tags_is_translated(opening, closing):
    masked = MASKER.mask(f"Read {opening}the terms{closing} first.")
    assert (masked.text, masked.tags) == ("Read [1] the terms [2] first.", {"[1]", "[2]"})
    assert MASKER.restore(masked, "Lies [1] sie [2].") == f"Lies {opening}sie{closing}."


def test_emphasis_is_not_turned_inside_out():
    assert MASKER.restore(MASKER.mask("Do **it** now"), "Tu [2] es [1] jetzt") is None


def test_a_bare_placeholder_is_found_in_a_tag_and_takes_no_ending():
    assert MASKER.mask("Hi <b>:name</b>!").text == "Hi [1]!"
    assert MASKER.restore(MASKER.mask("Ask :name."), "Frag[1]s.") == "Frag :name s."


def test_a_glossary_term_is_not_replaced_inside_a_file_name():
    find = Glossary({"cart": "Korb", "node.js app": "Node-App"}).find
    assert MASKER.mask("cart in cart.php, node.js app", find).source == "Korb in cart.php, Node-App"


@pytest.mark.parametrize(
    ("src", "tgt", "expected"),
    [
        ("Open a_b.txt", "a_b.txt öffnen", ("Open [1]", "[1] öffnen")),
        ("Use YYYY-MM-DD", "Nimm JJJJ-MM-TT", ("Use YYYY-MM-DD", "Nimm JJJJ-MM-TT")),
        ("Set max_size to %d", "Auf %d setzen", ("Set max_size to [1]", "Auf [1] setzen")),
        ("The file", "Die datei.txt", ("The file", "Die datei.txt")),
        ("Use -v or -x", "Nimm -x oder -very", ("Use -v or [1]", "Nimm [1] oder -very")),
        ("Events of <type>", "Ereignisse der <Art>", ("Events of [1]", "Ereignisse der [1]")),
        ("Yes | No", "Ja oder nein", ("Yes / No", "Ja oder nein")),
        ("<b>Yes</b>", "<i>Ja</i>", None),
    ],
)
def test_training_keeps_a_pair_whose_translator_changed_what_only_looks_like_code(
    src, tgt, expected
):
    assert MASKER.mask_pair(src, tgt) == expected
