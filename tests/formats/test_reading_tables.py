"""The formats with named columns: TSV, CSV, xlsx, JSON Lines and Parquet."""

import csv
import gzip
import io
import json
from datetime import date

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from domainmt.corpus.reading import Tally, read_corpus
from domainmt.errors import InputError
from domainmt.formats.base import Request, Source
from domainmt.formats.delimited import read_delimited, read_records
from domainmt.text.pair import Pair

PAIRS = [("Good morning", "Guten Morgen"), ("Thank you", "Danke schön")]


@pytest.fixture
def read(tmp_path):
    def read(name, text, src="en", tgt="de"):
        (tmp_path / name).write_bytes(text.encode())
        return [pair[:2] for pair in read_corpus([tmp_path / name], src, tgt)]

    return read


@pytest.mark.parametrize("separator", ["\t", ",", ";", "|"])
@pytest.mark.parametrize(
    "header",
    [
        ("en", "de"),
        (" EN_us", "deu "),
        ("English", "German (Germany)"),
        ("Source", "Target"),
        ("source_text", "Translation"),
        ("Source (en-GB)", "Target (de-DE)"),
        ("text_en", "de_text"),
        ("source", "de"),
    ],
)
def test_headers_in_any_order(read, header, separator):
    rows = [("id", header[1], header[0], "fr"), *(("1", de, en, "Oui") for en, de in PAIRS)]
    assert read("a.csv", "\n".join(map(separator.join, rows))) == PAIRS


def test_titles_blank_rows_and_repeated_headers(tmp_path):
    rows = ['"Export\t\t', "", "doc\ten\tde", "7\tYes\tJa\t", "\t\t", "doc\ten\tde", "7\tNo"]
    (tmp_path / "a.tsv").write_text("\n".join(rows))
    tally = Tally()
    assert list(read_corpus([tmp_path / "a.tsv"], "en", "de", tally)) == [
        Pair("Yes", "Ja", "a.tsv#7", "a")
    ]
    assert tally.as_dict()["skipped"] == {"empty": 1, "repeated header": 1, "untranslated": 1}


@pytest.mark.parametrize(
    "rows",
    [
        [('"Well, it opens here', "Es beginnt hier"), ('and ends here."', "und endet hier.")],
        [('"Never closed', '"Nie geschlossen'), ("Next", "Weiter")],
        [('"Hello."', '"Hallo."'), ("Bye", "Tschüss")],
        [('A 5" disk', 'Eine 5"-Diskette'), ('"A" or "B"', '"A" oder "B"')],
        [("One\rline", "Eine\u2028Zeile"), ("A\x85B", "C")],
    ],
)
def test_bare_quotes_in_tsv_are_text(read, rows):
    assert read("a.tsv", "".join(f"{en}\t{de}\n" for en, de in [("en", "de"), *rows])) == rows


def test_excel_quotes_tsv_cells_that_have_commas(read):
    assert read("a.txt", 'en\tde\n"Yes, sir"\tJawohl\n') == [("Yes, sir", "Jawohl")]


# With both a tab and a line break, a quoted cell could just as well be two rows with bare quotes.
CELL = (st.text('ab",;\n ', max_size=8) | st.text('ab",\t', max_size=8)).map("x{}y".format)


@given(
    st.lists(st.tuples(CELL, CELL), min_size=1, max_size=4),
    st.sampled_from(",;\t"),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_what_the_csv_module_writes_is_read_back(rows, separator, quoting):
    text = io.StringIO()
    csv.writer(text, delimiter=separator, quoting=quoting).writerows([("en", "de"), *rows])
    source = Source("a.csv", lambda: io.BytesIO(text.getvalue().encode()))
    assert [pair[:2] for pair in read_delimited(source, Request("en", "de"))] == rows


def test_records_keep_their_text():
    lines = ['a,"b\r\n', "\r\n", 'c"\r\n', "d,e"]
    records = list(read_records(lines, ",", True, "a.csv"))
    assert [record.cells for record in records] == [["a", "b\r\n\r\nc"], ["d", "e"]]
    assert "".join(record.text for record in records) == "".join(lines)


def test_a_headerless_table_is_source_and_target(read, caplog):
    text = "".join(f"{en}\t{de}\n" for en, de in PAIRS)
    assert read("a.tsv", text) == PAIRS
    assert "first column is taken as 'en'" in caplog.text
    assert read("a.en-de.tsv", text, "de", "en") == [pair[::-1] for pair in PAIRS]


def test_a_language_word_in_headerless_text_is_not_a_header(read):
    text = "Open file\tDatei öffnen\nSource\tQuelle\nClose it\tSchließen\n"
    assert [src for src, _ in read("a.tsv", text, tgt=None)] == ["Open file", "Source", "Close it"]


def test_rows_that_state_their_languages(read):
    text = "source_lang,target_lang,source,target\nen,de,Yes,Ja\nde,en,Nein,No\nen,fr,Yes,Oui"
    assert read("a.csv", text) == [("Yes", "Ja"), ("No", "Nein")]


def test_a_list_of_languages_in_the_text_is_not_the_header(read):
    text = "en;de;note\nLanguages;Sprachen;such as,English,German"
    assert read("a.csv", text) == [("Languages", "Sprachen")]


@pytest.mark.parametrize(
    "text",
    [
        "source,text,translation\nweb,Yes,Ja",
        "en,de,source\nYes,Ja,web",
        "source_id,source,de\n1,Yes,Ja",
        "to,source,target\nAnn,Yes,Ja",
    ],
)
def test_columns_that_only_look_like_the_text(read, text):
    assert read("a.csv", text) == [("Yes", "Ja")]


def test_variants_of_one_language(read):
    assert read("a.csv", "en-GB,en-US\ncolour,color", "en", "en-GB") == [("color", "colour")]


def test_id_is_indonesian_only_when_asked_for(read):
    assert read("a.csv", "id,en\nYa,Yes", tgt="id") == [("Yes", "Ya")]
    assert read("a.csv", "id,English,Indonesian\n1,Yes,Ya", tgt="id") == [("Yes", "Ya")]
    with pytest.raises(InputError, match=r"languages found: en, fr\)"):
        read("a.csv", "id,en,fr\n1,Yes,Oui")


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.csv", "en,de\nYes,Ja\nYes, sir,Jawohl", "line 3: the row has 3 cells"),
        ("a.csv", 'en,de\n"Yes,Ja\nNo,Nein', "line 2: a quote opens"),
        ("a.csv", 'en,de\n"Yes,Ja\n"No",Nein', "line 2: a quote opens"),
        ("a.csv", "en,de,DE\nYes,Ja,Jo", "columns 2 .* and 3 .* both hold 'de'"),
        ("a.csv", "left,right\nGood day,Guten Tag", "found 'left', 'right'"),
        ("a.csv", "Name,Email\nAnn Lee,ann@example.org", "no header says"),
        ("a.csv", "source,fr\nYes,Oui", "no text in 'de'"),
        ("a.csv", "en,de\nYes,", "1 untranslated"),
        ("a.csv", "en,de\nYes," + "a" * 1_000_001, "limit is 1,000,000"),
        ("a.tsv", "", "empty"),
        ("a.jsonl", '{"en": "a", "de": "b"}\n{"en": ', "line 2: it is not valid JSON"),
        ("a.jsonl", '{"en": "a", "fr": "b"}', "languages found: en, fr"),
        ("a.jsonl", '{"en": ["a"], "de": "b"}', "line 1: .* list"),
        ("a.jsonl", '{"en": "\\ud83d", "de": "b"}', "surrogate"),
        ("a.jsonl", "[" * 100_000, "nested too deeply"),
        ("a.xlsx", "en,de", "not a sound xlsx"),
        ("a.parquet", "en,de", "not a sound Parquet"),
    ],
    ids=lambda value: value[:30],
)
def test_faults_are_named(read, name, text, message):
    with pytest.raises(InputError, match=message):
        read(name, text)


def save(path, rows):
    """The rows, of which the first is the header, in the format that the path names."""
    header, *body = rows
    objects = [dict(zip(header, row, strict=True)) for row in body]
    if path.suffix == ".xlsx":
        book = openpyxl.Workbook()
        for row in rows:
            book.active.append(row)
        book.save(path)
    elif path.suffix == ".parquet":
        pq.write_table(pa.Table.from_pylist(objects), path)
    elif path.suffix == ".jsonl":
        path.write_text("\n".join(map(json.dumps, objects)))
    else:
        with path.open("w", encoding="utf-8", newline="") as file:
            csv.writer(file, delimiter="," if path.suffix == ".csv" else "\t").writerows(rows)
    return path


@pytest.mark.parametrize("ending", ["csv", "tsv", "xlsx", "jsonl", "parquet"])
def test_only_accepted_rows_are_pairs(tmp_path, ending):
    marks = ["machine", " Machine", "machine-repaired", "memory", "rejected"]
    rows = [
        ["en", "de", "fr", "domainmt_de", "domainmt_fr"],
        *(["No", "Nein", "Non", mark, ""] for mark in marks),
        ["Yes", "Ja", "Oui", None, "machine"],
        ["- Item", "'- Punkt", "", "reviewed", ""],
    ]
    path, tally = save(tmp_path / f"a.{ending}", rows), Tally()

    def read(src, tgt, tally=None):
        return [pair[:2] for pair in read_corpus([path], src, tgt, tally)]

    assert read("en", "de", tally) == [("Yes", "Ja"), ("- Item", "- Punkt")]
    assert tally.as_dict()["skipped"] == {"machine translated": 4, "rejected": 1}
    assert read("de-DE", "en") == [("Ja", "Yes"), ("- Punkt", "- Item")]
    assert read("de", None) == [("Ja", ""), ("- Punkt", "")]
    assert read("en", "fr") == [("No", "Non")] * 5


def test_accents_are_composed(read):
    assert read("a.csv", "en,de\nCafe\u0301,Gro\u0308ße") == [("Café", "Größe")]


def test_a_mark_belongs_to_one_column(read):
    assert read("a.csv", "source,target,domainmt_de\nNo,Nein,machine\nYes,Ja,") == [("Yes", "Ja")]
    assert read("a.csv", "En,De,Domainmt De\nNo,Nein,machine\nYes,Ja,") == [("Yes", "Ja")]
    text = "en,de-DE,de-CH,domainmt_de-CH\nBig,Groß,Gross,machine"
    assert read("a.csv", text, tgt="de-DE") == [("Big", "Groß")]


@pytest.mark.parametrize(
    "pair",
    [
        ('"@" is missing', "'@' fehlt"),
        ("The @ is missing", "'@' fehlt"),
        ("'- a", "'- b"),
        ("How goes it", "'s geht"),
        ("Zero", "NULL"),
        ("naught", "null"),
        ("#SALE!", "#ANGEBOT!"),
        ("Not available", "N/A"),
    ],
)
def test_text_that_only_looks_guarded_or_missing(tmp_path, pair):
    path = save(tmp_path / "a.csv", [("en", "de"), pair])
    assert [found[:2] for found in read_corpus([path], "en", "de")] == [pair]


@pytest.mark.parametrize(
    ("ending", "values"),
    [
        ("csv", ["#N/A", " #REF! ", "#NAME?", "#NV", "#WERT!", "Err:502", "NULL", "FALSE", "0"]),
        ("xlsx", ["#N/A", "#DIV/0!", False, True, 0, 1.5, date(2024, 1, 5)]),
        ("jsonl", ["#N/A", False, True, None, 0, 7, float("nan"), [], {}]),
    ],
)
def test_what_stands_in_for_a_translation_is_none(tmp_path, ending, values):
    rows = [("en", "de"), *(("No", value) for value in values), ("Yes", "Ja")]
    path, tally = save(tmp_path / f"a.{ending}", rows), Tally()
    assert [pair[:2] for pair in read_corpus([path], "en", "de", tally)] == [("Yes", "Ja")]
    assert tally.as_dict()["skipped"] == {"untranslated": len(values)}
    assert [pair[:2] for pair in read_corpus([path], "de", "en")] == [("Ja", "Yes")]


@pytest.mark.parametrize(
    ("row", "pair"),
    [
        ('"Save" button;"Sichern"', ('"Save" button', "Sichern")),
        (' "Yes" ; "Ja" ', ("Yes", "Ja")),
        ('A 5" disk;"Eine; zwei"', ('A 5" disk', "Eine; zwei")),
        ('One\rline;"Eine"', ("One\rline", "Eine")),
    ],
)
def test_quotes_as_people_type_them(read, row, pair):
    assert read("a.csv", f"en;de\n{row}\n") == [pair]


def test_json_lines_flat_and_nested(tmp_path):
    rows = [
        {"src": "Yes", "tgt": "Ja", "doc_id": 0, "domain": "chat"},
        {"id": 3, "translation": {"de": "Nein", "en": "No"}},
        {"en": "Maybe", "de": None},
    ]
    (tmp_path / "a.jsonl").write_text("\n\n".join(map(json.dumps, rows)))
    assert list(read_corpus([tmp_path / "a.jsonl"], "en", "de")) == [
        Pair("Yes", "Ja", "a.jsonl#0", "chat"),
        Pair("No", "Nein", None, "a"),
    ]


def test_parquet_with_a_struct_even_when_compressed(tmp_path):
    rows = [{"score": 0.5, "translation": {"fr": "Oui", "de": de, "en": en}} for en, de in PAIRS]
    path = tmp_path / "a.parquet"
    pq.write_table(pa.Table.from_pylist(rows), path)
    (tmp_path / "b.parquet.gz").write_bytes(gzip.compress(path.read_bytes()))
    assert [pair[:2] for pair in read_corpus([tmp_path], "en", "de")] == PAIRS * 2


def test_workbook_with_several_sheets(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Read the next sheets"])
    sheets = {
        "One": [["Title"], [], ["Doc", "DE", "EN"], [1, "Ja", "Yes"], [1, "#N/A", "Maybe"]],
        "Two": [["English", "German", "Document"], ["No", "Nein", 1], [42, 42]],
        "Old": [["en", "de"], ["Hidden", "Versteckt"]],
    }
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book["Old"].sheet_state = "hidden"
    book.save(tmp_path / "a.xlsx")
    assert [pair[:3] for pair in read_corpus([tmp_path / "a.xlsx"], "en", "de")] == [
        ("Yes", "Ja", "a.xlsx#One/1"),
        ("No", "Nein", "a.xlsx#Two/1"),
        ("42", "42", None),
    ]
