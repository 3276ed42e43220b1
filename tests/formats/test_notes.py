"""What a reviewer is told in each format, and what `min_quality` leaves to them."""

import csv
import json
import re
from xml.etree import ElementTree

import openpyxl
import pytest

from domainmt.formats.base import Request, Source
from domainmt.formats.endings import FORMATS
from domainmt.formats.filling import translate_file
from domainmt.text.pair import Pair
from domainmt.text.segment import Match, Translation
from tests.formats.test_updating import INPUTS, Files, xliff, xliff2

NEAR = Match('a "cat"\n& <b>', "=eine Katze", 0.8, "old.po")
CAT = Translation("Katze", quality=0.623, flags=("number",), matches=(NEAR,))
DOG = Translation("Hund", quality=0.2)
MATCH = '80% match: a "cat" & <b> → =eine Katze'
PO = {".po": lambda texts: "".join(f'msgid "{text}"\nmsgstr ""\n\n' for text in texts)}
EVERY = INPUTS | PO


@pytest.fixture(autouse=True)
def answers(fill):
    fill.answers |= {"cat": CAT, "dog": DOG}


def run(fill, ending, content=None, **options):
    """Fill a file in place."""
    path = fill.folder / f"file{ending}"
    if content is not None:
        path.write_text(content if isinstance(content, str) else EVERY[ending](content))
    fill.seen.clear()
    fill.counts = translate_file(path, path, fill.translate, "en", "de", **options)
    return path.read_text()


def elements(text, name):
    return ElementTree.fromstring(text).findall(f".//{{*}}{name}")


def sides(match):
    return ["".join(match.find(f"{{*}}{name}").itertext()) for name in ("source", "target")]


def test_po(fill):
    comments = [line for line in run(fill, ".po", ["cat"]).splitlines() if line.startswith("# ")]
    assert [re.sub(r" \(msgid \w+\)", "", line) for line in comments] == [
        "# Machine translation by domainmt",
        "# domainmt: check number",
        "# domainmt: quality 0.62",
        f"# domainmt: {MATCH}",
    ]
    assert fill.counts == {"filled": 1, "flagged": 1, "steered": 1}


def test_a_plural_entry_is_as_good_as_its_worst_form_and_is_withheld_whole(fill):
    entry = 'msgid "cat"\nmsgid_plural "dog"\nmsgstr[0] ""\nmsgstr[1] ""\n'
    assert re.findall(r"quality (\S+)", run(fill, ".po", entry)) == ["0.20"]
    assert run(fill, ".po", entry, min_quality=0.5).endswith(entry)
    assert fill.counts == {"withheld": 2}


def test_xliff_1(fill):
    ours, stored = elements(run(fill, ".xlf", ["cat"]), "alt-trans")
    assert (ours.get("match-quality"), sides(ours)) == ("62", ["cat", "Katze"])
    assert (stored.get("match-quality"), sides(stored)) == ("80", [NEAR.src, NEAR.tgt])


def test_xliff_2(fill):
    [unit] = elements(text := run(fill, ".xliff", ["cat"]), "unit")
    assert [part.tag.split("}")[-1] for part in unit] == ["matches", "notes", "segment"]
    ours, stored = elements(text, "match")
    assert (ours.get("matchQuality"), sides(ours)) == ("62", ["cat", "Katze"])
    assert (stored.get("similarity"), sides(stored)) == ("80", [NEAR.src, NEAR.tgt])
    assert ours.get("ref") == stored.get("ref") == f"#{unit[2].get('id')}"


def test_xliff_2_keeps_another_tools_matches_in_the_same_list(fill):
    theirs = '<m:match ref="#s1"><source>c</source><target>K</target></m:match>'
    holder = f'<m:matches xmlns:m="urn:oasis:names:tc:xliff:matches:2.0">{theirs}</m:matches>'
    text = run(fill, ".xliff", xliff2(["cat"]).replace("<segment>", f'{holder}<segment id="s1">'))
    assert theirs in text
    assert list(map(len, elements(text, "matches"))) == [3]


def test_a_tools_own_dialect_gets_a_note_and_no_match(fill):
    memoq = xliff(["cat"]).replace('id="cat"', 'id="cat" xmlns:mq="MQXliff" mq:status="NotStarted"')
    text = run(fill, ".xlf", memoq)
    assert "alt-trans" not in text
    assert elements(text, "note")[0].text == f"domainmt: check number; quality 0.62; {MATCH}"


def test_tmx(fill):
    properties = {it.get("type"): it.text for it in elements(run(fill, ".tmx", ["cat"]), "prop")}
    assert properties == {
        "x-domainmt": "machine",
        "x-domainmt-quality": "0.62",
        "x-domainmt-match": MATCH,
    }


def test_a_table_gains_the_columns_that_its_rows_need(fill):
    header, cat, dog = csv.reader(run(fill, ".csv", "en\ncat\ndog\n").splitlines())
    assert header[3:] == ["domainmt_de_note", "domainmt_de_quality", "domainmt_de_match"]
    assert cat == ["cat", "Katze", "machine", "domainmt: check number", "0.62", MATCH]
    assert dog == ["dog", "Hund", "machine", "", "0.20", ""]
    assert run(fill, ".csv", "en,de\nhen,Huhn\ndog,\n").splitlines() == [
        "en,de,domainmt_de,domainmt_de_note,domainmt_de_quality",
        "hen,Huhn,,,",
        "dog,Hund,machine,,0.20",
    ]


def test_a_table_with_no_header_has_it_all_in_the_third_cell(fill):
    text = run(fill, ".tsv", "Yes\tJa\nHen\tHuhn\ndog\t\n")
    assert text.endswith("dog\tHund\tdomainmt: machine; quality 0.20\n")


def test_quality_is_a_number_in_json_lines_and_workbooks_also_when_carried(fill):
    files = Files(fill, ".jsonl")
    files.run(["cat"])
    files.edit("Katze", "Kater")
    rows = list(map(json.loads, files.run(["dog", "cat"]).splitlines()))
    assert [row["domainmt_de_quality"] for row in rows] == [0.2, 0.62]
    assert [row.get("domainmt_de_match") for row in rows] == [None, MATCH]

    book, files = openpyxl.Workbook(), Files(fill, ".xlsx")
    for cell in ("en", "cat", "dog"):
        book.active.append([cell])
    book.save(files.source)
    files.run(None)
    column = openpyxl.load_workbook(files.target).active["E"]
    assert [cell.value for cell in column] == ["domainmt_de_quality", 0.62, 0.2]


@pytest.mark.parametrize("ending", EVERY)
def test_notes_on_a_translation_that_was_emptied_are_replaced(fill, ending):
    first = run(fill, ending, ["cat", "dog"])
    assert run(fill, ending) == first
    assert not fill.seen
    emptied = re.sub(r"(?<!eine )Katze(?!</target></(alt|mtc))", "", first)
    assert "".join(run(fill, ending, emptied).split()) == "".join(first.split())

    fill.answers["cat"] = Translation("Kater", quality=0.9)
    result = run(fill, ending, emptied)
    assert not re.search("Katze|62|check", re.sub(r"\(msgid \w+\)", "", result))
    assert "<notes>" not in result
    assert re.search(r'0\.20|"20"', result)


ACCEPT = {
    "#, fuzzy\n": "",
    "needs-review-translation": "final",
    'state="translated"': 'state="final"',
    'creationid="MT!"': 'changeid="Jo"',
    "machine": "ok",
}


@pytest.mark.parametrize("ending", EVERY)
def test_notes_are_never_read_as_text_and_do_not_stand_in_the_way_of_accepting(fill, ending):
    def pairs():
        found = FORMATS[ending].read(Source.from_path(path), Request("en", "de"))
        return [Pair(*pair[:2]) for pair in found]

    text, path = run(fill, ending, ["cat"]), fill.folder / f"file{ending}"
    assert pairs() == []
    for old, new in ACCEPT.items():
        text = text.replace(old, new)
    path.write_text(text)
    assert pairs() == [Pair("cat", "Katze")]


@pytest.mark.parametrize("ending", EVERY)
def test_a_poor_translation_is_left_for_a_later_run(fill, ending):
    result = run(fill, ending, ["cat", "dog", "hen"], min_quality=0.623)
    assert "Hund" not in result
    assert (fill.counts["filled"], fill.counts["withheld"]) == (2, 1)
    assert "Hund" in run(fill, ending)
    assert [segment.text for segment in fill.seen] == ["dog"]


MARKED = '<mrk mtype="seg" mid="1">cat</mrk> <mrk mtype="seg" mid="2">dog</mrk>'
TWO_SEGMENTS = {
    ".xlf": xliff(["x"]).replace(
        "x</source>", f"cat dog</source><seg-source>{MARKED}</seg-source>"
    ),
    ".xliff": xliff2(["cat"]).replace("</unit>", "<segment><source>dog</source></segment></unit>"),
}


@pytest.mark.parametrize("ending", TWO_SEGMENTS)
def test_one_segment_of_a_unit_is_withheld_and_then_filled_beside_the_other(fill, ending):
    text = run(fill, ending, TWO_SEGMENTS[ending], min_quality=0.5)
    assert not any("dog" in "".join(it.itertext()) for it in elements(text, "target"))
    text = run(fill, ending)
    assert [segment.text for segment in fill.seen] == ["dog"]
    assert re.findall(r'uality="(\d+)"', text).count("62") == text.count("check number") == 1
    assert 'uality="20"' in text


def test_a_poor_line_of_text_is_empty(fill, tmp_path):
    source, target = tmp_path / "a.txt", tmp_path / "b.txt"
    source.write_text("dog\ncat\n")
    for least, expected in ((0.5, "\nKatze\n"), (0.9, "\n\n"), (0, "Hund\nKatze\n")):
        translate_file(source, target, fill.translate, "en", "de", min_quality=least)
        assert target.read_text() == expected
