import random
import shutil
import subprocess

import polib
import pytest

from domainmt.errors import InputError
from domainmt.formats.base import Source
from domainmt.formats.filling import translate_file
from domainmt.formats.job import Job
from domainmt.formats.po.merging import merge_po

HEADER = r"""# The team's header.
msgid ""
msgstr ""
"POT-Creation-Date: 2020-01-01 00:00+0000\n"
"Last-Translator: Jörg\n"
"Language: de\n"
"Content-Type: text/plain; charset=UTF-8\n"
"Plural-Forms: nplurals=2; plural=(n != 1);\n"

"""
TEMPLATE_HEADER = r"""#, fuzzy
msgid ""
msgstr ""
"POT-Creation-Date: 2024-02-02 00:00+0000\n"
"Content-Type: text/plain; charset=UTF-8\n"

"""
OLD = r"""# Agreed with the client.
#. An old hint.
#: old.py:1
msgid "Save the draft"
msgstr "Entwurf "
"sichern"

#: old.py:2
#, c-format
msgid "Print %d tickets"
msgstr "%d Fahrkarten drucken"

msgid "Delete this account"
msgstr "Dieses Konto löschen"

msgctxt "month"
msgid "May"
msgstr "Mai"

msgid "apple"
msgstr "Apfel"

msgid "box"
msgid_plural "boxes"
msgstr[0] "Kiste"
msgstr[1] "Kisten"

msgid "ox"
msgid_plural "oxes"
msgstr[0] "Ochse"
msgstr[1] "Ochsen"

#, fuzzy
#| msgid "Quit now"
msgid "Quit"
msgstr "Jetzt beenden"

msgid "100%s"
msgstr "Hundert"

msgid "Budget"
msgstr "Haushalt"

msgid "Never done"
msgstr ""

# Still good.
#~ msgid "Welcome back"
#~ msgstr ""
#~ "Willkommen zurück"

#, fuzzy
#~| msgid "Zzz"
#~ msgid "Zzzz"
#~ msgstr "Schnarch"
"""
NEW = r"""#. A new hint.
#: new.py:1
msgid "Save the draft"
msgstr ""

msgid "Delete these accounts"
msgstr ""

msgctxt "verb"
msgid "May"
msgstr ""

msgid "apple"
msgid_plural "apples"
msgstr[0] ""
msgstr[1] ""

msgid "box"
msgstr ""

msgid "ox"
msgid_plural "oxen"
msgstr[0] ""
msgstr[1] ""

msgid "Quit"
msgstr ""

#, c-format
msgid "100%s"
msgstr ""

msgid "Welcome back"
msgstr ""

msgid "Your order is on its way."
msgstr ""

msgid "Badge"
msgstr ""
"""


@pytest.fixture
def update(fill, tmp_path):
    def run(template, existing=None, name="messages.pot"):
        (tmp_path / name).write_text(template)
        if existing is not None:
            (tmp_path / "de.po").write_bytes(existing)
        translate_file(tmp_path / name, tmp_path / "de.po", fill.translate, "en", "de")
        return (tmp_path / "de.po").read_bytes()

    return run


def entry(msgid, msgstr="", above=""):
    return f'{above}msgid "{msgid}"\nmsgstr "{msgstr}"\n\n'


def test_reviewed_text_stays_and_only_the_gaps_are_decoded(update, fill):
    result = update(TEMPLATE_HEADER + NEW, (HEADER + OLD).encode())
    text = result.decode()
    assert text.startswith(HEADER.replace("2020-01-01", "2024-02-02"))
    kept = '#: new.py:1\nmsgid "Save the draft"\nmsgstr "Entwurf "\n"sichern"\n'
    assert f"# Agreed with the client.\n#. A new hint.\n{kept}" in text
    assert '#~ msgid "Print %d tickets"\n#~ msgstr "%d Fahrkarten drucken"\n' in text
    assert '# Still good.\nmsgid "Welcome back"\nmsgstr ""\n"Willkommen zurück"\n' in text
    assert '# Earlier: "Kisten"\n' in text
    assert [segment.text for segment in fill.seen] == ["Your order is on its way.", "Badge"]
    assert update(TEMPLATE_HEADER + NEW) == result


def described(path):
    fields = "msgctxt msgid msgid_plural msgstr msgstr_plural flags occurrences comment obsolete"
    fields += " previous_msgctxt previous_msgid previous_msgid_plural"
    catalog = polib.pofile(str(path))
    return catalog.metadata, [[getattr(it, name) for name in fields.split()] for it in catalog]


def random_catalogs(seed):
    """Long texts of unrelated words, so that which one is similar is never a close call."""
    rng, old, new = random.Random(seed), HEADER, TEMPLATE_HEADER
    for number in range(60):
        text = " ".join("".join(rng.choices("abcdefghijklmnopqrstuvwxyz", k=6)) for _ in range(4))
        above = rng.choice(["", "#, fuzzy\n", "# A remark.\n"])
        was = entry(text, f"Text {number}", above)
        old += rng.choice([was, was, was.replace("msg", "#~ msg"), entry(text), ""])
        new += rng.choice([entry(text), entry(f"{text} too"), entry(text, "", "#: a.c:1\n"), ""])
    return old, new


@pytest.mark.skipif(not shutil.which("msgmerge"), reason="gettext's msgmerge is not installed")
@pytest.mark.parametrize(
    ("old", "new"),
    [(HEADER + OLD, TEMPLATE_HEADER + NEW), *map(random_catalogs, range(5))],
    ids=range(6),
)
def test_the_merge_is_that_of_msgmerge(tmp_path, old, new):
    po, pot, ours, theirs = (tmp_path / name for name in ("de.po", "a.pot", "ours", "theirs"))
    po.write_text(old)
    pot.write_text(new)
    with ours.open("wb") as out:
        merge_po(Job(Source.from_path(pot), None, "en", "de"), Source.from_path(po), out)
    subprocess.run(["msgmerge", "-q", "--previous", po, pot, "-o", theirs], check=True)
    subprocess.run(["msgfmt", "--check-format", ours, "-o", tmp_path / "de.mo"], check=True)
    assert described(ours) == described(theirs)


def test_the_catalogs_charset_and_line_endings_stay(update):
    old = (HEADER.replace("UTF-8", "ISO-8859-1") + entry("Size", "Größe")).replace("\n", "\r\n")
    result = update(entry("Size") + entry("café"), old.encode("latin-1")).decode("latin-1")
    assert result.startswith(old)
    assert result.endswith('msgid "café"\r\nmsgstr "CAFÉ"\r\n')
    widened = update(entry("Size") + entry("→")).decode()
    assert widened.startswith(old.replace("ISO-8859-1", "UTF-8"))


def test_an_untouched_output_is_translated_anew_but_an_edited_draft_stays(update, fill):
    update(entry("Open the door"))
    fill.answers["Open the door"] = "Tür auf"
    first = update(entry("Open the door"))
    assert b'msgstr "T\xc3\xbcr auf"' in first
    edited = first.replace(b" auf", b" bitte auf")
    assert update(entry("Open the door"), edited).strip() == edited.strip()

    changed = update(entry("Open the doors")).decode()
    assert 'msgstr "OPEN THE DOORS"' in changed
    assert '#~ msgstr "Tür bitte auf"' in changed


def test_translations_that_came_from_the_input_follow_it_but_are_never_dropped(update):
    update(entry("Yes", "Jawohl") + entry("Close"), name="old.po")
    assert b"Jawohl" not in update(entry("Yes", "Ja") + entry("Close"), name="old.po")
    assert b'msgid "Yes"\nmsgstr "Ja"' in update(entry("Yes") + entry("Close"))


def test_the_inputs_accepted_translation_takes_the_place_of_a_draft(update):
    result = update(entry("Yes", "Ja"), entry("Yes", "Jo", "#, fuzzy\n").encode(), "new.po")
    assert result == b'# Earlier: "Jo"\nmsgid "Yes"\nmsgstr "Ja"\n'


@pytest.mark.parametrize(
    ("existing", "message"),
    [
        (HEADER.replace(": de", ": fr"), "to 'fr', but the model"),
        ('<<<<<<< HEAD\nmsgid "a"\n', r"de.po, line 1: .* cannot be updated"),
        (entry("a", "b") + entry("a", "c"), "de.po, line 4: 'a' has two entries"),
    ],
    ids=range(3),
)
def test_a_catalog_that_cannot_be_updated_is_left_alone(update, fill, tmp_path, existing, message):
    with pytest.raises(InputError, match=message):
        update(entry("Yes"), existing.encode())
    assert (tmp_path / "de.po").read_text() == existing
    assert not fill.seen


def test_an_empty_template_does_not_make_a_whole_catalog_obsolete(update):
    with pytest.raises(InputError, match="it has no messages"):
        update(TEMPLATE_HEADER, (HEADER + OLD).encode())
