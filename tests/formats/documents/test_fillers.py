import csv

import pytest

from domainmt.errors import InputError
from domainmt.formats.documents import fillers
from domainmt.formats.filling import translate_file
from domainmt.text.segment import Translation


@pytest.fixture
def review(tmp_path):
    return tmp_path / ".out-a.md.review.csv"


def rows_of(review):
    with review.open(encoding="utf-8-sig", newline="") as stream:
        return list(csv.DictReader(stream))


def save(review, rows):
    with review.open("w", encoding="utf-8", newline="") as stream:
        csv.writer(stream).writerows([rows[0], *(row.values() for row in rows)])


def test_the_reviewer_sees_each_passage_once_with_its_flags(fill, review):
    fill.answers["pay 5"] = Translation("=6", flags=("number",), quality=0.3)
    fill("a.md", "one\n\npay 5\n\none\n")
    shown = [
        [row[it] for it in ("source", "translation", "quality", "flags")] for row in rows_of(review)
    ]
    assert shown == [["one", "ONE", "", ""], ["pay 5", "'=6", "0.30", "number"]]


def test_accepted_corrections_outlast_changes_of_the_source(fill, review):
    fill("a.md", "a *b*\n\ntwo\n\nsix\n")
    rows = rows_of(review)
    rows[0] |= {"translation": "<g1>x</g1> y", "status": ""}
    rows[1] |= {"translation": "a draft"}
    save(review, rows)
    assert fill("a.md", "new\n") == "NEW\n"
    fill.seen.clear()
    assert fill("a.md", "two\n\na *b*\n") == "TWO\n\n*x* y\n"
    assert [segment.text for segment in fill.seen] == ["two"]
    assert [row["translation"] for row in rows_of(review)] == ["a draft", "<g1>x</g1> y"]


def test_an_edited_output_is_kept(fill, tmp_path):
    fill("a.md", "one\n")
    fill.target.write_text("my own\n")
    translate_file(tmp_path / "a.md", fill.target, fill.translate, "en", "de")
    assert (tmp_path / "out-a.md.~1~").read_text() == "my own\n"


def test_a_document_is_not_translated_onto_itself(fill, tmp_path):
    (file := tmp_path / "a.md").write_text("one\n")
    with pytest.raises(InputError):
        translate_file(file, file, fill.translate, "en", "de")
    assert file.read_text() == "one\n"


def test_a_poor_translation_is_withheld_and_listed(fill, review, tmp_path):
    fill.answers["one"] = Translation("x", quality=0.1)
    (source := tmp_path / "a.md").write_text("one\n\ntwo\n")
    translate_file(
        source, out := tmp_path / "out-a.md", fill.translate, "en", "de", min_quality=0.5
    )
    assert out.read_text() == "one\n\nTWO\n"
    assert rows_of(review)[0]["flags"] == "untranslated"


def test_a_file_past_the_limit_is_refused(fill, monkeypatch):
    monkeypatch.setattr(fillers, "MAX_TEXT", 100)
    with pytest.raises(InputError, match="limit of 100 characters"):
        fill("a.md", "one\n" * 30)
