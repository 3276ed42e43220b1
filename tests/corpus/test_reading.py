"""Folders, archives, aligned files, labels and document ids."""

import gzip
import io
import json
import shutil
import zipfile
from collections import Counter
from pathlib import Path

import pytest

from domainmt.corpus.reading import Tally, read_corpus
from domainmt.errors import InputError
from domainmt.formats import limits
from domainmt.text.pair import Pair

TABLE = "doc\ten\tde\n1\tYes\tJa\n"
ENGLISH, GERMAN = "Yes\nNo\n", "Ja\nNein\n"
PAIRS = [("Yes", "Ja"), ("No", "Nein")]


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    (tmp_path / "project").mkdir()
    monkeypatch.chdir(tmp_path / "project")


def write(files):
    for name, content in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_bytes(content.encode() if isinstance(content, str) else content)


def zipped(files):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return data.getvalue()


def read(*paths, tgt="de", tally=None):
    return list(read_corpus(paths, "en", tgt, tally))


@pytest.mark.parametrize(
    ("english", "german"),
    [
        ("a.en", "a.de"),
        ("a.EN", "a.DE"),
        ("a.en-US", "a.deu"),
        ("a.de-en.en", "a.de-en.de"),
        ("a.en.txt", "a.de.txt"),
        ("a_en.txt", "a_de.txt"),
        ("a_en_US.txt", "a_de_DE.txt"),
        ("en-a.txt", "de-a.txt"),
        ("English.txt", "German.txt"),
        ("a.src", "a.tgt"),
        ("en/a.txt", "de/a.txt"),
    ],
)
def test_namings_of_aligned_files(english, german):
    english, german = f"data/{english}", f"data/{german}"
    write({english: ENGLISH, german: GERMAN})
    for paths in (["data"], [german, english], ["data", english]):
        assert [pair[:2] for pair in read(*paths)] == PAIRS
    assert [pair[:2] for pair in read("data", tgt=None)] == [("Yes", ""), ("No", "")]


def test_one_named_file_finds_its_partners():
    write({"a.en.gz": gzip.compress(ENGLISH.encode()), "a.de": GERMAN, "a.docids": "x\ny\n"})
    write({"a.fr": "Oui\n", "b.en": ENGLISH, "b.de": GERMAN})
    assert read("a.de") == [Pair("Yes", "Ja", "a.en#x", "a"), Pair("No", "Nein", "a.en#y", "a")]


def test_two_named_files_are_a_pair_whatever_their_stems():
    write({"input.en": ENGLISH, "reference.de": GERMAN})
    assert [pair[:2] for pair in read("reference.de", "input.en")] == PAIRS


def test_wmt_document_files_give_labels_too():
    write({"a.en": ENGLISH, "a.de": GERMAN, "a.docs": "news\tx\nchat\ty\n"})
    assert [pair[2:] for pair in read("a.en")] == [("a.en#x", "news"), ("a.en#y", "chat")]


def test_odd_characters_and_blank_lines_never_shift_the_alignment():
    write(
        {
            "a.en": "A\rB\x85C\u2028D\nLost\n\nEnd\n\n",
            "a.de": "Eins\r\n\r\n\r\nEnde".encode("utf-16"),
        }
    )
    assert [pair[:2] for pair in read("a.en")] == [("A\rB\x85C\u2028D", "Eins"), ("End", "Ende")]


def test_unequal_line_counts_are_refused_before_the_first_pair():
    write({"a.en": ENGLISH + "More\n", "a.de": GERMAN})
    with pytest.raises(InputError, match=r"a\.en: it has 3 lines, but a\.de has 2"):
        next(read_corpus(["a.en"], "en", "de"))


def test_blank_lines_divide_monolingual_text_into_documents():
    write({"d/it.txt": "\nA\nB\n\n\nC\n", "d/law.txt": "\nD\nE\n\n"})
    assert [pair[2:] for pair in read("d", tgt=None)] == [
        *[("d/it.txt#1", "it")] * 2,
        ("d/it.txt#2", "it"),
        *[(None, "law")] * 2,
    ]


def test_label_is_the_column_else_the_folder_else_the_stem():
    write({"d/a.csv": "en,de,Domain\nYes,Ja,chat", "d/de/b.tsv": TABLE, "d/law/2024/c.TSV": TABLE})
    assert [pair.label for pair in read("d")] == ["chat", "b", "law"]


def test_train_files_from_several_folders_are_labelled_by_folder():
    write({"it/train.tsv": TABLE, "law/train.tsv": TABLE})
    assert [pair.label for pair in read("it", "law/train.tsv")] == ["it", "law"]


def test_document_ids_depend_on_neither_place_nor_company(tmp_path, monkeypatch):
    write({"d/a/x.tsv": TABLE, "d/b/x.tsv": TABLE})
    assert [pair.doc for pair in read("d")] == ["d/a/x.tsv#1", "d/b/x.tsv#1"]
    shutil.copytree("d/b", tmp_path / "moved/d/b")
    assert read(tmp_path / "moved/d")[0].doc == "d/b/x.tsv#1"
    monkeypatch.chdir(tmp_path / "moved")
    assert read("d/b/x.tsv")[0].doc == "d/b/x.tsv#1"


def test_namesakes_outside_the_project_get_different_ids(tmp_path):
    write({tmp_path / "a/x.tsv": TABLE, tmp_path / "b/x.tsv": TABLE})
    assert len({pair.doc for pair in read(tmp_path / "a/x.tsv", tmp_path / "b/x.tsv")}) == 2


def test_archives_are_walked_like_folders():
    members = {
        "all/law/a.en": ENGLISH,
        "all/law/a.de": GERMAN,
        "all/it/inner.zip": zipped({"b.tsv.gz": gzip.compress(TABLE.encode())}),
        "__MACOSX/all/._a.tsv": "\0",
    }
    write({"export.zip": zipped(members)})
    assert read("export.zip") == [
        Pair("Yes", "Ja", "export.zip/all/it/inner.zip/b.tsv#1", "it"),
        *[Pair(*pair, None, "law") for pair in PAIRS],
    ]


def test_unrelated_files_are_listed():
    unrelated = {
        "d/README.txt": "Read this",
        "d/.hidden.tsv": TABLE,
        "d/.git/x.tsv": TABLE,
        "d/~$terms.xlsx": "lock",
        "d/french.csv": "en,fr\nYes,Oui",
        "d/prices.csv": "item,price\nTea,3",
        "d/logo.png": b"\x89PNG\0",
        "d/lonely.en": ENGLISH,
        "d/ui.mo": b"never opened",
    }
    write({**unrelated, "d/a.tsv": TABLE + "2\tNo\t\n", "d/ui.po": 'msgid "No"\nmsgstr "Nein"\n'})
    Path("d/loop").symlink_to(".")
    tally = Tally()
    assert [pair[:2] for pair in read("d", tally=tally)] == PAIRS
    counts = json.loads(json.dumps(tally.as_dict()))
    assert set(counts["passed_over"]) == {*unrelated} - {"d/.git/x.tsv"} | {"d/.git"}
    assert (counts["read"], counts["kept"], counts["skipped"]) == (3, 2, {"untranslated": 1})
    assert counts["files"]["d/a.tsv"] == {"read": 2, "kept": 1, "skipped": {"untranslated": 1}}


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"d/b.xlsx": TABLE}, "not a sound xlsx"),
        ({"d/b.csv": zipped({"sheet.xml": "<a/>"})}, "line 1"),
        ({"d/b.tsv": b"\x89PNG\r\n\x1a\n"}, "line 1"),
        ({"d/b.tmx": "<html></html>"}, "not TMX"),
        ({"d/b.zip": TABLE}, "damaged"),
        ({"d/b.tsv.gz": TABLE}, "damaged"),
        ({"d/b.csv": "en,de\n" + "No,Nein\n" * 1100 + "No, sir,Nein\n"}, "line 1102"),
        ({"d/b.en": ENGLISH + "More\n", "d/b.de": GERMAN}, "3 lines"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_unreadable_file_is_passed_over_whole_unless_it_is_named(files, message, caplog):
    write({"d/a.tsv": TABLE, **files, "d/c.tsv": TABLE})
    name, tally = next(iter(files)), Tally()
    assert [pair.label for pair in read("d", tally=tally)] == ["a", "c"]
    assert message in tally.passed_over[name]
    [warning] = (record.message for record in caplog.records if record.levelname == "WARNING")
    assert name in warning
    with pytest.raises(InputError, match=message):
        read(name)


def test_a_folder_that_mixes_encodings():
    czech = "Řeka je čistá."
    table = f"en;cs\r\nThe river is clean.;{czech}\r\n"
    legacy = table.encode("cp1250")
    write({"d/a.csv": table, "d/b.csv": legacy, "d/c.csv": table.encode("utf-16")})
    write({"d/e.zip": zipped({"f.csv.gz": gzip.compress(legacy)})})
    write({"d/g.en": "The river is clean.", "d/g.cs": czech.encode("cp1250")})
    with pytest.raises(InputError, match=r"b\.csv, line 2: .*--encoding"):
        list(read_corpus(["d"], "en", "cs"))
    for path, count in (("d", 5), ("d/g.en", 1)):
        pairs = read_corpus([path], "en", "cs", encoding="windows-1250")
        assert [pair.tgt for pair in pairs] == [czech] * count


@pytest.mark.parametrize(
    ("files", "path", "message"),
    [
        ({"data.tsv": TABLE}, "dta.tsv", "no such file.*Did you mean 'data.tsv'"),
        ({"d/a.csv": "en,fr\nYes,Oui"}, "d", r"(?s)nothing in it can be read.*found: en, fr"),
        ({"a.en": ENGLISH, "a.fr": GERMAN}, "a.en", r"no file in 'de' .*found: en, fr"),
        ({"a.txt": ENGLISH}, "a.txt", "no translation"),
        ({"a.xls": "old"}, "a.xls", r"Save it as \.xlsx"),
        ({"a.doc": "old"}, "a.doc", "no known format"),
        ({"a.zip": "text"}, "a.zip", "damaged"),
        ({"a.tsv.gz": gzip.compress(TABLE.encode())[:-9]}, "a.tsv.gz", "damaged"),
        ({"a.tsv.gz": TABLE}, "a.tsv.gz", "not what its name says"),
    ],
)
def test_faults_are_named(files, path, message):
    write(files)
    with pytest.raises(InputError, match=message):
        read(path)


def test_limits_on_archives(monkeypatch):
    monkeypatch.setattr(limits, "FREE_UNPACKED", 1000)
    swollen, nested = TABLE.encode() + b" " * 2_000_000, zipped({"a.tsv": TABLE})
    for _ in range(limits.MAX_ARCHIVE_NESTING):
        nested = zipped({"a.zip": nested})
    files = {
        "a.zip": zipped({"a.tsv": swollen}),
        "a.tsv.gz": gzip.compress(swollen),
        "b.zip": nested,
    }
    write(files)
    for name in files:
        with pytest.raises(InputError, match="limit"):
            read(name)


@pytest.mark.slow
def test_real_corpora_have_their_stated_sizes(shared_data):
    pairs = read(shared_data / "documents", shared_data / "five-domains")
    sizes = {"europarl": 8721, "news": 5168, "talks": 11238, "chat": 17847}
    sizes |= dict.fromkeys(["it", "law", "medical", "koran", "subtitles"], 5500)
    assert Counter(pair.label for pair in pairs) == sizes
    documents = Counter(label for doc, label in {pair[2:] for pair in pairs} if doc)
    assert documents == {"europarl": 600, "news": 236, "talks": 116, "chat": 706}
