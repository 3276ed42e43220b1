import shutil
import subprocess

import pytest
from translate.storage.pypo import pofile

from domainmt.errors import InputError
from domainmt.text.segment import Translation

HEADER = r"""msgid ""
msgstr ""
"Language: de\n"
"Content-Type: text/plain; charset=UTF-8\n"

"""
TEMPLATE = r"""# A template.
#, fuzzy
msgid ""
msgstr ""
"Language: \n"
"Content-Type: text/plain; charset=CHARSET\n"
"Plural-Forms: nplurals=INTEGER; plural=EXPRESSION;\n"

#, c-format
msgid "%d file"
msgid_plural "%d files"
msgstr[0] ""
msgstr[1] ""

#, c-format
msgid "one page"
msgid_plural "%d pages"
msgstr[0] ""
msgstr[1] ""

#, python-format
msgid "a seat for %s"
msgid_plural "%d seats for %s"
msgstr[0] ""
msgstr[1] ""

#, python-format
msgid "%(name)s is here"
msgid_plural "%(count)d are here"
msgstr[0] ""
msgstr[1] ""

#, python-format
msgid "%d percent"
msgstr ""

#. Default: "two\nlines\n"
msgid "label_lines"
msgstr ""
"""


def test_only_gaps_change(fill):
    before = r"""# A note.
#: shop.py:1
#, python-format
#| msgid "Hi"
msgid "Hello \"%s\"\nand bye"
msgstr ""

#: cart.py:2
msgid "Done"
msgstr   "Fer"
  "tig"

#, fuzzy
msgid "Draft"
msgstr "Entwurf"

#: cart.py:9
msgctxt "verb"
msgid "Order"
msgstr ""

#~ msgid "Old"
#~ msgstr ""
"""
    after = r"""# A note.
# Machine translation by domainmt
#: shop.py:1
#, fuzzy, python-format
#| msgid "Hi"
msgid "Hello \"%s\"\nand bye"
msgstr ""
"HELLO \"%s\"\n"
"AND BYE"

#: cart.py:2
msgid "Done"
msgstr   "Fer"
  "tig"

#, fuzzy
msgid "Draft"
msgstr "Entwurf"

# Machine translation by domainmt, repaired: check its placeholders and length
#: cart.py:9
#, fuzzy
msgctxt "verb"
msgid "Order"
msgstr "Bestellen"

#~ msgid "Old"
#~ msgstr ""
"""
    fill.answers["Order"] = Translation("Bestellen", repaired=True)
    assert fill("a.po", HEADER + before) == HEADER + after
    assert fill.counts == {"filled": 2, "kept": 1, "stale": 1, "repaired": 1}
    assert [segment.doc for segment in fill.seen] == ["shop.py", "cart.py"]
    windows = [(HEADER + text).replace("\n", "\r\n") for text in (before, after)]
    assert fill("a.po", windows[0]) == windows[1]
    assert fill("a.po", HEADER + after) == HEADER + after


@pytest.mark.parametrize(
    ("tgt", "files", "pages"),
    [
        ("de", ["%d FILE", "%d FILES"], ["ONE PAGE", "%d PAGES"]),
        ("ja", ["%d FILES"], ["%d PAGES"]),
        ("ru", ["%d FILE", "%d FILES", "%d FILES"], ["%d PAGES"] * 3),
        (
            "ar",
            ["%d FILES", "%d FILE", *["%d FILES"] * 4],
            ["%d PAGES", "ONE PAGE", *["%d PAGES"] * 4],
        ),
    ],
)
def test_plurals_suit_the_language(fill, tgt, files, pages):
    catalog = pofile.parsestring(fill("a.pot", TEMPLATE, tgt=tgt).encode())
    assert catalog.parseheader()["Language"] == tgt
    assert catalog.getheaderplural()[0] == str(len(files))
    assert [unit.target.strings for unit in catalog.units[1:3]] == [files, pages]
    assert all(unit.isfuzzy() for unit in catalog.units)


@pytest.mark.skipif(not shutil.which("msgfmt"), reason="gettext's msgfmt is not installed")
@pytest.mark.parametrize("tgt", ["de", "fr", "ja", "ru", "ar", "pt-BR", "sl", "lv"])
def test_msgfmt_accepts_the_result(fill, tmp_path, tgt):
    fill.answers["%d percent"] = "%d % der"
    assert 'msgstr "%d %% der"' in fill("a.pot", TEMPLATE, tgt=tgt)
    for options in (["--check-format"], ["--check-format", "--use-fuzzy"], ["-c", "--use-fuzzy"]):
        subprocess.run(["msgfmt", *options, "-o", tmp_path / "a.mo", fill.target], check=True)


def test_a_finished_plural_form_is_kept(fill):
    entry = 'msgid "cat"\nmsgid_plural "cats"\nmsgstr[0] "Katze"\nmsgstr[1] ""'
    result = fill("a.po", HEADER + entry)
    assert result.endswith('msgstr[0] "Katze"\nmsgstr[1] "CATS"')
    assert "Plural-Forms: nplurals=2; plural=(n != 1);" in result


def test_a_missing_header_is_added(fill):
    catalog = pofile.parsestring(fill("a.po", 'msgid "a"\nmsgstr ""\n', tgt="pt-br").encode())
    assert catalog.parseheader() == {
        "Language": "pt_BR",
        "Content-Type": "text/plain; charset=UTF-8",
    }


def test_a_legacy_charset_stays_while_it_can(fill):
    latin = (HEADER.replace("UTF-8", "ISO-8859-1") + 'msgid "café"\nmsgstr ""\n').encode("latin-1")
    assert fill("a.po", latin).endswith('msgstr "CAFÉ"\n'.encode("latin-1"))
    fill.answers["café"] = "„Café“"
    result = fill("a.po", latin).decode()
    assert result.startswith(HEADER)
    assert result.endswith('msgid "café"\nmsgstr "„Café“"\n')


def test_other_languages_are_refused(fill):
    with pytest.raises(InputError, match="to 'de', but the model translates from 'en' to 'fr'"):
        fill("a.po", HEADER, tgt="fr")
    with pytest.raises(InputError, match="plural forms of 'tlh' are not known"):
        fill("a.pot", TEMPLATE, tgt="tlh")


@pytest.mark.parametrize(
    ("tgt", "locale"),
    [("zh-Hant", "zh_Hant"), ("sr-Latn-RS", "sr_RS@latin"), ("es-419", "es_419"), ("German", "de")],
)
def test_the_header_keeps_script_and_region(fill, tgt, locale):
    result = fill("a.pot", 'msgid "a"\nmsgstr ""\n', tgt=tgt)
    assert f'"Language: {locale}\\n"' in result
    assert fill("a.po", result, tgt=tgt) == result


def test_flags_become_a_comment_that_a_new_translation_replaces(fill):
    fill.answers["6 feet"] = Translation("6 Meter", flags=("units", "length"))
    result = fill("a.po", HEADER + '#, max-length:5\nmsgid "6 feet"\nmsgstr ""\n')
    assert "domainmt\n# domainmt: check units, length\n#, fuzzy, max-length:5\n" in result
    assert fill.counts == {"filled": 1, "flagged": 1}
    assert fill.seen[0].max_length == 5
    fill.answers.clear()
    assert "check" not in fill("a.po", result.replace("6 Meter", ""))
