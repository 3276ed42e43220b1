"""Stale fuzzy entries, a person's drafts and the machine's."""

import shutil
import subprocess

import pytest

from domainmt.formats.filling import translate_file
from domainmt.text.pair import Pair
from domainmt.text.segment import Translation

HEADER = 'msgid ""\nmsgstr "Language: de\\nContent-Type: text/plain; charset=UTF-8\\n"\n\n'
STALE = """\
# Jo asked for this word.
#: app.py:1
#, fuzzy, c-format
#| msgid ""
#| "Enable the "
#| "\\"cache\\""
msgid "Disable the cache"
msgstr "Cache aktivieren"
"""
DRAFT = '#, fuzzy\nmsgid "Cart"\nmsgstr "Korb\\noder Wagen?"\n'
needs_gettext = pytest.mark.skipif(not shutil.which("msgmerge"), reason="needs gettext")


@pytest.fixture
def run(fill):
    def run(entries=None, source="de.po", **options):
        path = fill.folder / "de.po"
        if entries:
            path.write_text(HEADER + entries)
        fill.seen.clear()
        fill.counts = translate_file(
            fill.folder / source, path, fill.translate, "en", "de", **options
        )
        return path.read_text().removeprefix(HEADER)

    return run


def test_stale_entries_are_counted_apart_and_left_alone(run, fill):
    entries = (
        f'{STALE}\n{DRAFT}\nmsgid "Yes"\nmsgstr "Ja"\n\n#, fuzzy\n#~ msgid "A"\n#~ msgstr "B"\n'
    )
    assert run(entries) == entries
    assert fill.counts == {"stale": 2, "kept": 1}


def test_a_stale_entry_is_steered_by_its_old_pair_which_stays_in_a_comment(run, fill):
    result = run(STALE, redo_fuzzy=True)
    assert [it.hint for it in fill.seen] == [Pair('Enable the "cache"', "Cache aktivieren")]
    assert result.splitlines() == [
        "# Jo asked for this word.",
        '# Earlier source: "Enable the \\"cache\\""',
        '# Earlier: "Cache aktivieren"',
        "# Machine translation by domainmt",
        "#: app.py:1",
        "#, fuzzy, c-format",
        'msgid "Disable the cache"',
        'msgstr "DISABLE THE CACHE"',
    ]
    assert run(redo_fuzzy=True) == result
    assert fill.counts == {"kept": 1}


def test_a_catalog_with_a_bom_and_crlf_is_redone_alike(run, fill):
    def windows(text):
        return (HEADER + text).replace("\n", "\r\n").encode("utf-8-sig")

    expected, path = run(STALE, redo_fuzzy=True), fill.folder / "de.po"
    path.write_bytes(windows(STALE))
    run(redo_fuzzy=True)
    assert path.read_bytes() == windows(expected)


def test_a_draft_with_no_old_source_stays_in_a_comment_and_steers_nothing(run, fill):
    result = run(DRAFT, redo_fuzzy=True)
    assert result.startswith('# Earlier: ""\n# "Korb\\n"\n# "oder Wagen?"\n')
    assert [it.hint for it in fill.seen] == [None]


def test_a_machines_draft_that_a_person_has_edited_is_not_redone(run, fill):
    fill.answers["Cart"] = Translation("Karre", quality=0.4)
    edited = run('msgid "Cart"\nmsgstr ""\n').replace("Karre", "Korb")
    assert run(edited, redo_fuzzy=True) == edited


def test_each_plural_form_has_its_own_old_pair(run, fill):
    run(
        '#, fuzzy\n#| msgid "cat"\n#| msgid_plural "cats"\nmsgid "dog"\nmsgid_plural "dogs"\n'
        'msgstr[0] "Katze"\nmsgstr[1] "Katzen"\n',
        redo_fuzzy=True,
    )
    assert [it.hint for it in fill.seen] == [Pair("cat", "Katze"), Pair("cats", "Katzen")]


def test_a_poor_translation_leaves_the_entry_stale(run, fill):
    fill.answers["Disable the cache"] = Translation("Unsinn", quality=0.1)
    assert run(STALE, redo_fuzzy=True, min_quality=0.5) == STALE


def test_the_guesses_of_our_own_merge_are_redone_in_the_same_run(run, fill):
    (fill.folder / "a.pot").write_text('msgid "Disable the cache"\nmsgstr ""\n')
    result = run('msgid "Enable the cache"\nmsgstr "An"\n', "a.pot", redo_fuzzy=True)
    assert [it.hint for it in fill.seen] == [Pair("Enable the cache", "An")]
    assert run(None, "a.pot", redo_fuzzy=True) == result


@needs_gettext
@pytest.mark.parametrize("options", [[], ["--previous"]])
def test_a_machines_draft_that_msgmerge_has_moved_is_stale(run, fill, options):
    fill.answers["Enable the cache"] = Translation("Cache aktivieren", quality=0.9)
    run('msgid "Enable the cache"\nmsgstr ""\n')
    (fill.folder / "a.pot").write_text(f'{HEADER}msgid "Disable the cache"\nmsgstr ""\n')
    subprocess.run(["msgmerge", "-qU", *options, "de.po", "a.pot"], cwd=fill.folder, check=True)
    run()
    assert fill.counts == {"stale": 1}
    result = run(redo_fuzzy=True)
    assert "DISABLE THE CACHE" in result
    assert "quality" not in result
    subprocess.run(["msgfmt", "--use-fuzzy", "-o", "-", "de.po"], cwd=fill.folder, check=True)
