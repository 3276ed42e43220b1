import io
import zipfile

import openpyxl
import pytest
from openpyxl.comments import Comment
from openpyxl.styles import Font

from domainmt.corpus.reading import Tally, read_corpus
from domainmt.errors import InputError
from domainmt.text.segment import Translation
from domainmt.translation.term_lists import read_entries


@pytest.mark.parametrize(
    ("name", "before", "after"),
    [
        ("a.csv", "en\nyes\n", "en,de,domainmt_de\nyes,YES,machine\n"),
        ("a.csv", "id,source\n1,yes", "id,source,target,domainmt_de\n1,yes,YES,machine"),
        (
            "a.csv",
            'Strings\r\n\r\nDE;"id";English\r\n;"007";"a;\r\n""b"""\r\n\r\nnein;8;no\r\n',
            'Strings\r\n\r\nDE;"id";English;domainmt_de\r\n'
            '"A;\r\n""B""";"007";"a;\r\n""b""";"machine"\r\n\r\nnein;8;no;\r\n',
        ),
        (
            "a.tsv",
            'en\tfr\n"a 5" pin\tb\n',
            'en\tfr\tde\tdomainmt_de\n"a 5" pin\tb\t"A 5" PIN\tmachine\n',
        ),
        ("a.tsv", "en\tde\tdomainmt_de\nyes\n", "en\tde\tdomainmt_de\nyes\tYES\tmachine\n"),
        (
            "a.tsv",
            "cat\tKatze\ndog\tHund\nowl\t\n",
            "cat\tKatze\t\ndog\tHund\t\nowl\tOWL\tdomainmt: machine\n",
        ),
        ("a.csv", "en,de\nyes,ja\n", "en,de\nyes,ja\n"),
        (
            "a.jsonl",
            '{"n": 1.50, "en": "yes"}\r\n\r\n{"en":"caf\\u00e9","de":null}\r\n{"en":"1","de":1}',
            '{"n": 1.50, "en": "yes", "de": "YES", "domainmt_de": "machine"}\r\n\r\n'
            '{"en":"caf\\u00e9","de":"CAF\\u00c9","domainmt_de":"machine"}\r\n{"en":"1","de":1}',
        ),
        (
            "a.jsonl",
            '{"translation": {"en": "é}"} }\n{"note": 1}\n',
            '{"translation": {"en": "é}", "de": "É}"}, "domainmt_de": "machine" }\n{"note": 1}\n',
        ),
    ],
)
def test_only_gaps_change(fill, name, before, after):
    assert fill(name, before) == after


@pytest.mark.parametrize("value", ["false", "true", "0", "1.5", "NaN", "[]", "{}", '"#N/A"'])
def test_a_json_value_that_is_no_text_is_a_gap_and_no_source(fill, value):
    result = fill("a.jsonl", f'{{"en": "a", "de": {value}}}\n{{"en": {value}}}')
    assert result == f'{{"en": "a", "de": "A", "domainmt_de": "machine"}}\n{{"en": {value}}}'


def test_a_spreadsheets_error_is_a_gap_and_no_source(fill):
    result = fill("a.csv", "en,de\na,#N/A\nb,#BEZUG!\n#N/A,\n")
    assert result == "en,de,domainmt_de\na,A,machine\nb,B,machine\n#N/A,,\n"


@pytest.mark.parametrize(
    ("name", "before", "after"),
    [
        (
            "a.csv",
            "en,de\nyes,ja\nno,\n6 feet,\n",
            "en,de,domainmt_de,domainmt_de_note\nyes,ja,,\nno,NO,machine,\n"
            '6 feet,6 Meter,machine,"domainmt: check units, length"\n',
        ),
        (
            "a.tsv",
            "domainmt_de_note\ten\tde\tDomainmt_DE\ndomainmt: check units\tno\t\t\n\t6 feet\t\t\n",
            "domainmt_de_note\ten\tde\tDomainmt_DE\n\tno\tNO\tmachine\n"
            "domainmt: check units, length\t6 feet\t6 Meter\tmachine\n",
        ),
        (
            "a.jsonl",
            '{"en":"no"}\n{"en":"6 feet"}',
            '{"en":"no","de":"NO","domainmt_de":"machine"}\n{"en":"6 feet","de":"6 Meter",'
            '"domainmt_de":"machine","domainmt_de_note":"domainmt: check units, length"}',
        ),
    ],
)
def test_a_flagged_translation_gets_a_note(fill, name, before, after):
    fill.answers["6 feet"] = Translation("6 Meter", flags=("units", "length"))
    assert fill(name, before) == after


def test_documents_and_marks(fill):
    fill.answers |= {"a": Translation("x", repaired=True), "b": Translation("y", from_memory=True)}
    result = fill("a.tsv", "doc\ten\none\ta\ntwo\tb\n")
    assert result.splitlines()[1:] == ["one\ta\tx\tmachine-repaired", "two\tb\ty\tmemory"]
    assert [segment.doc for segment in fill.seen] == ["one", "two"]
    assert fill.counts == {"filled": 2, "repaired": 1, "from memory": 1}


@pytest.mark.parametrize("text", ["=1+1", "+a", "- item", "@a", " =1", '"=1"'])
def test_a_cell_never_becomes_a_formula(fill, text):
    fill.answers["a"] = text
    assert fill("a.tsv", "en\na\n-5\n").splitlines()[1:] == [
        f"a\t'{text}\tmachine",
        "-5\t-5\tmachine",
    ]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "fr,de\noui,\n", "no text in 'en'.*de, fr"),
        ("a.jsonl", '{"fr": "oui", "de": ""}\n', "no text in 'en'"),
        ("a.jsonl", '{"en": "a"}\n{"en": \n', "line 2: it is not valid JSON"),
        ("a.csv", "source,target,src_lang,tgt_lang\nyes,,en,fr\n", "from 'en' to 'fr', but"),
    ],
)
def test_refusals(fill, name, content, message):
    with pytest.raises(InputError, match=message):
        fill(name, content)
    assert not fill.target.exists()


def filled_book(fill, book):
    book.save(data := io.BytesIO())
    fill("a.xlsx", data.getvalue())
    return openpyxl.load_workbook(fill.target)


def test_a_workbook_keeps_all_else(fill):
    book = openpyxl.Workbook()
    sheet = book.active
    rows = [["Title"], [], ["de", "n", "en"], [None, 1.5, " a & b "], ["ja", "=B4*2", "yes"]]
    for row in [*rows, ['=IF(1,"")', None, "no"], [None, None, "sum"], [None, None, 7]]:
        sheet.append(row)
    sheet["A4"].font = Font(bold=True)
    sheet["C4"].comment = Comment("short", "me")
    book.create_sheet("Notes").append(["nothing", "to", "do"])
    fill.answers["sum"] = "=SUM(B4)"
    result = filled_book(fill, book)
    assert list(result.active.values)[2:] == [
        ("de", "n", "en", "domainmt_de"),
        (" A & B ", 1.5, " a & b ", "machine"),
        ("ja", "=B4*2", "yes", None),
        ('=IF(1,"")', None, "no", None),
        ("=SUM(B4)", None, "sum", "machine"),
        (None, None, 7, None),
    ]
    assert result.active["A7"].data_type == "s"
    assert result.active["A4"].font.bold
    assert result.active["C4"].comment.text == "short"
    assert list(result["Notes"].values) == [("nothing", "to", "do")]


def test_new_columns_go_beyond_unnamed_ones(fill):
    book = openpyxl.Workbook()
    for row in (["English"], ["yes"], ["no", "a remark"]):
        book.active.append(row)
    filled_book(fill, book)
    assert list(openpyxl.load_workbook(fill.target, read_only=True).active.values) == [
        ("English", None, "de", "domainmt_de"),
        ("yes", None, "YES", "machine"),
        ("no", "a remark", "NO", "machine"),
    ]


def book_of(rows, *merged):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    for area in merged:
        book.active.merge_cells(area)
    return book


def test_a_workbook_gets_notes_and_its_values_are_gaps(fill):
    fill.answers["a"] = Translation("x", flags=("numbers",))
    rows = [["en", "de"], ["a", "#N/A"], ["b", 0], ["c", False], ["10 euros", 10]]
    filled_book(fill, book_of(rows))
    assert list(openpyxl.load_workbook(fill.target, read_only=True).active.values) == [
        ("en", "de", "domainmt_de", "domainmt_de_note"),
        ("a", "x", "machine", "domainmt: check numbers"),
        ("b", "B", "machine", None),
        ("c", "C", "machine", None),
        ("10 euros", 10, None, None),
    ]


def test_nothing_is_written_where_merged_cells_hide_it(fill):
    rows = [["en", "de"], ["heading"], ["a"], ["b"], ["c"]]
    filled_book(fill, book_of(rows, "A2:B2", "B3:B4", "B5:C5"))
    assert list(openpyxl.load_workbook(fill.target, read_only=True).active.values) == [
        ("en", "de", None, "domainmt_de"),
        ("heading", None, None, None),
        ("a", "A", None, "machine"),
        ("b", None, None, None),
        ("c", "C", None, "machine"),
    ]
    assert fill.counts == {"filled": 2, "left empty in merged cells": 2}


def test_a_new_column_goes_beyond_merged_cells(fill):
    book = book_of([["Title"], ["id", "en"], [1, "heading"]], "A1:F1", "B3:C3")
    assert [row[1:5] for row in filled_book(fill, book).active.values][1:] == [
        ("en", None, "de", "domainmt_de"),
        ("heading", None, "HEADING", "machine"),
    ]


def test_shared_strings_and_cells_that_state_no_place(fill):
    main = 'xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"'
    runs = '<r><t>red </t></r><r><rPr><b/></rPr><t>car</t></r><rPh sb="0" eb="1"><t>sound</t></rPh>'
    rows = "".join(f'<row spans="1:1"><c t="s"><v>{at}</v></c></row>' for at in (1, 0))
    kind = "http://schemas.openxmlformats.org/officeDocument/2006/relationships/sharedStrings"
    media = "application/vnd.openxmlformats-officedocument.spreadsheetml.sharedStrings+xml"
    openpyxl.Workbook().save(empty := io.BytesIO())
    with zipfile.ZipFile(empty) as archive:
        parts = {name: archive.read(name).decode() for name in archive.namelist()}
    parts["xl/texts.xml"] = f"<sst {main}><si>{runs}</si><si><t>en</t></si></sst>"
    parts["xl/worksheets/sheet1.xml"] = (
        f"<worksheet {main}><sheetData>{rows}</sheetData></worksheet>"
    )
    for name, entry in {
        "xl/_rels/workbook.xml.rels": f'<Relationship Id="s" Type="{kind}" Target="texts.xml"/>',
        "[Content_Types].xml": f'<Override PartName="/xl/texts.xml" ContentType="{media}"/>',
    }.items():
        parts[name] = parts[name].replace("</", f"{entry}</")
    with zipfile.ZipFile(data := io.BytesIO(), "w") as archive:
        for name, text in parts.items():
            archive.writestr(name, text)
    fill("a.xlsx", data.getvalue())
    assert list(openpyxl.load_workbook(fill.target).active.values) == [
        ("en", "de", "domainmt_de"),
        ("red car", "RED CAR", "machine"),
    ]


@pytest.mark.parametrize("name", ["a.tsv", "a.csv", "a.txt", "a.xlsx", "a.en-de.tsv"])
def test_machine_rows_of_a_table_with_no_header_are_not_read_back(fill, name):
    rows = [["A cat", "Eine Katze"]] * 40 + [["An owl", ""], ["6 feet", ""]]
    fill.answers["6 feet"] = Translation("6 Meter", flags=("units",))
    separator = "," if name.endswith(".csv") else "\t"
    for order in (rows, rows[::-1]):
        content = "".join(separator.join(row) + "\n" for row in order).encode()
        if name.endswith(".xlsx"):
            book, saved = openpyxl.Workbook(), io.BytesIO()
            for row in order:
                book.active.append(row)
            book.save(saved)
            content = saved.getvalue()
        result, tally = fill(name, content), Tally()
        assert {pair.tgt for pair in read_corpus([fill.target], "en", "de", tally)} == {
            "Eine Katze"
        }
        assert tally.as_dict()["skipped"] == {"machine translated": 2}
        assert {entry.target for entry in read_entries(fill.target, "en", "de")} == {"Eine Katze"}
        assert name.endswith(".xlsx") or b"domainmt: machine; check units" in result
        assert fill(name, result) == result


def test_a_table_with_no_header_is_warned_of_once_and_a_reviewer_can_accept_its_rows(fill, caplog):
    result = fill("a.csv", "A cat,Eine Katze\nA dog,Ein Hund\nAn owl,\n")
    assert caplog.text.count("has no header") == 1
    fill.target.write_text(result.replace("domainmt: machine", "OK").replace(",", ", "))
    assert [pair.tgt for pair in read_corpus([fill.target], "en", "de")][-1] == "AN OWL"


def test_an_exported_truth_value_or_error_in_any_case_is_a_gap(fill):
    rows = fill("a.csv", "en,de\ncat,TRUE\ndog,#n/a\nwahr,TRUE\n").splitlines()[1:]
    assert rows == ["cat,CAT,machine", "dog,DOG,machine", "wahr,TRUE,"]
