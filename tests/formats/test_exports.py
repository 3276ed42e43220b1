"""Files as translation tools and frameworks export them."""

import re
from pathlib import Path

import pytest

from domainmt.formats.base import Request, Source
from domainmt.formats.tmx.reader import read_tmx
from domainmt.formats.xliff.reader import read_xliff

REVIEW = 'state="needs-review-translation" state-qualifier="mt-suggestion"'
DRAFT = 'conf="Draft" origin="mt" origin-system="domainmt"'
EXPORTS = Path(__file__).with_name("exports")


def export(name, *changes):
    return changed((EXPORTS / name).read_text("utf-8"), *changes)


def changed(text, *changes):
    for old, new in changes:
        assert text.count(old) == 1, old
        text = text.replace(old, new)
    return text


def read(path):
    request = Request("en", "de")
    reader = read_tmx if path.suffix == ".tmx" else read_xliff
    return [pair.tgt for pair in reader(Source.from_path(path), request)], request.skipped


@pytest.mark.parametrize(
    ("name", "targets", "skipped"),
    [
        (
            "trados.sdlxliff",
            ["Schließen Sie den Deckel.", "Drehen Sie den Schlüssel.", "Warten Sie."],
            {"fuzzy": 1, "rejected": 1, "not translatable": 1, "untranslated": 1},
        ),
        (
            "memoq.mqxliff",
            ["Gut schütteln."],
            {"machine translated": 1, "fuzzy": 1, "not translatable": 1, "untranslated": 1},
        ),
        (
            "phrase.mxliff",
            ["{1>Jetzt<1} bezahlen."],
            {"machine translated": 1, "not translatable": 1, "untranslated": 1},
        ),
        ("symfony.xlf", ["Anmelden"], {"untranslated": 1}),
        ("angular.xlf", [], {"untranslated": 2}),
        ("control.tmx", ["Erste Zeile zweite Zeile", "Guten Morgen."], {}),
    ],
)
def test_only_accepted_translations_are_read_before_and_after_filling(fill, name, targets, skipped):
    assert read(EXPORTS / name) == (targets, skipped)
    filled = fill(name, export(name))
    assert read(fill.target)[0] == targets
    assert fill(name, filled) == filled


def test_trados_marks_the_one_segment_that_was_filled(fill):
    assert fill("a.sdlxliff", export("trados.sdlxliff")) == export(
        "trados.sdlxliff",
        ('mid="7"/>', 'mid="7">CLEAN THE FILTER.</mrk>'),
        ('<sdl:seg id="7"/>', f'<sdl:seg id="7" {DRAFT}/>'),
    )
    assert fill.counts == {"filled": 1, "kept": 5, "not translatable": 1}


def test_a_new_trados_target_leaves_a_locked_segment_empty(fill):
    old = '<target><mrk mtype="seg" mid="6">Warten Sie.</mrk> <mrk mtype="seg" mid="7"/></target>'
    content = export("trados.sdlxliff", (old, ""), ('"6" conf="Translated"', '"6" locked="true"'))
    new = changed(old, ("Warten Sie.", ""), ('"7"/>', '"7">CLEAN THE FILTER.</mrk>'))
    assert new in fill("a.sdlxliff", content)


@pytest.mark.parametrize(
    ("target", "record", "is_filled"),
    [
        ("Clean the filter.", 'origin="source"', True),
        ('<mrk mtype="x-sdl-location" mid="b"/>', 'conf="Draft" percent="80"', True),
        ("Clean the filter.", 'conf="Draft" origin="interactive"', False),
        ('<mrk mtype="x-sdl-deleted">Filter.</mrk>', 'conf="Draft"', False),
        ("", 'conf="Translated"', False),
    ],
)
def test_trados_gaps(fill, target, record, is_filled):
    changes = ('mid="7"/>', f'mid="7">{target}</mrk>'), ('seg id="7"', f'seg id="7" {record}')
    result = fill("a.sdlxliff", export("trados.sdlxliff", *changes))
    assert ("CLEAN THE FILTER." in result) == is_filled
    assert 'percent="80"' not in result
    assert len(read(fill.target)[0]) == 3


def test_a_split_segment_with_tracked_changes_in_its_source(fill):
    tracked = '<mrk mtype="x-sdl-deleted">Rinse</mrk><mrk mtype="x-sdl-added">Clean</mrk>'
    content = export(
        "trados.sdlxliff", ('"7">Clean', f'"7">{tracked}'), ('seg id="7"', 'seg id="7 a"')
    )
    result = fill("a.sdlxliff", content.replace('mid="7"', 'mid="7_x0020_a"'))
    assert '_a">CLEAN THE FILTER.</mrk>' in result
    assert f'id="7 a" {DRAFT}' in result


def test_a_draft_is_read_once_it_is_confirmed_in_its_tool(fill):
    for name, mark, confirmed, text in [
        ("trados.sdlxliff", '"7" conf="Draft"', '"7" conf="Translated"', "CLEAN THE FILTER."),
        ("memoq.mqxliff", '"5" mq:status="MachineTranslated"', '"5" mq:status="Proofread"', "READ"),
        ("phrase.mxliff", '"3" m:confirmed="0"', '"3" m:confirmed="2"', "READ"),
    ]:
        reviewed = changed(fill(name, export(name)), (mark, confirmed))
        fill.target.write_text(reviewed, "utf-8")
        assert read(fill.target)[0][-1].startswith(text)


@pytest.mark.parametrize("prefix", ["mq", "other"])
def test_memoq_marks_what_was_filled(fill, prefix):
    expected = export(
        "memoq.mqxliff",
        ('"5" mq:status="NotStarted"', '"5" mq:status="MachineTranslated"'),
        ("leaflet.</source><target>", f"leaflet.</source><target {REVIEW}>READ THE LEAFLET."),
    )
    before, after = (re.sub(r"\bmq\b", prefix, it) for it in (export("memoq.mqxliff"), expected))
    assert fill("a.mqxliff", before) == after


def test_a_locked_memoq_row_is_read_if_confirmed_and_without_its_deletions(tmp_path):
    change = '<mrk mtype="x-mq-tc" mq:tctype="{}">{}</mrk>'.format
    tracked = "Gut", change("del", "Schlecht") + change("ins", "Gut")
    content = export("memoq.mqxliff", tracked, ('id="1"', 'id="1" mq:locked="locked"'))
    (path := tmp_path / "a.mqxliff").write_text(content, "utf-8")
    assert read(path)[0] == ["Gut schütteln."]


def test_phrase_marks_what_was_filled(fill):
    source = "Read {1>the terms<1} before you {b>order<b}."
    fill.answers[source] = "Vor dem {b>Bestellen<b} {1>die AGB<1} lesen."
    target = f"<target {REVIEW}>Vor dem {{b&gt;Bestellen&lt;b}} {{1&gt;die AGB&lt;1}} lesen."
    assert fill("a.mxliff", export("phrase.mxliff")) == export(
        "phrase.mxliff",
        ('"false"><source>Read', '"false" m:trans-origin="mt"><source>Read'),
        ("b}.</source><target>", f"b}}.</source>{target}"),
    )


def test_symfonys_stand_in_is_replaced(fill):
    change = "<target>__Forgot your password?", f"<target {REVIEW}>FORGOT YOUR PASSWORD?"
    assert fill("a.xlf", export("symfony.xlf")) == export("symfony.xlf", change)


def test_angulars_indented_text_is_one_sentence_and_its_width_is_passed_on(fill):
    fill("a.xlf", export("angular.xlf"))
    assert [(segment.text, segment.max_length) for segment in fill.seen] == [
        ("Please enter the Email Address that you Used Last Time.", None),
        ("Speed limit settings", 20),
    ]
