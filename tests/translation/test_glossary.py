import openpyxl
import pytest

from domainmt.errors import InputError
from domainmt.text.masking import Masker
from domainmt.translation.glossary import Glossary, read_glossary


def apply(glossary, text):
    return Masker(lambda _: True).mask(text, glossary.find).source


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a cart, a cartoon, a go_cart", "a Wagen, a cartoon, a go_cart"),
        ("the shopping  cart", "the Warenkorb"),
        ("the shopping\ncart", "the shopping\nWagen"),
        ("the Cart, the CART", "the Wagen, the Wagen"),
        ("it is IT", "it is EDV"),
        ("Save it. Then Save and save.", "Sichern it. Then sichern and sichern."),
        ("C++ and C", "Cpp and C"),
        ("打开购物车吧", "打开Korb吧"),
        ("{cart} <cart>", "{cart} <cart>"),
    ],
)
def test_matching(text, expected):
    terms = {"cart": "Wagen", "shopping cart": "Warenkorb", "IT": "EDV", "save": "sichern"}
    assert apply(Glossary(terms | {"C++": "Cpp", "购物车": "Korb"}), text) == expected


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("terms.tsv", "cart\tKorb\nAcme, Inc.\t\n"),
        ("terms.txt", "Acme, Inc.\n\ncart\tKorb\n"),
        ("terms.csv", 'cart,Korb\n"Acme, Inc.",\n'),
        ("terms.csv", "Our terms\n\nnote;German;English\n;Korb;cart\na name;;Acme, Inc.\n"),
        ("terms.csv", 'Source term,Target term\ncart,Korb\n"Acme, Inc."\n'),
        ("terms.tsv", "Term\tTranslation\r\ncart\tKorb\r\nAcme, Inc.\r\n"),
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_tables(tmp_path, name, content, encoding):
    (tmp_path / name).write_bytes(content.encode(encoding))
    glossary = read_glossary(tmp_path / name, "en", "de")
    found = [span.text for span in glossary.find("Acme, Inc. cart", 0, 15)]
    assert (len(glossary), found) == (2, ["Acme, Inc.", "Korb"])


def test_a_plain_list_keeps_its_terms(tmp_path):
    (tmp_path / "names.txt").write_text("Acme, Inc.\nwidget\n")
    glossary = read_glossary(tmp_path / "names.txt", "en", "de")
    found = [span.text for span in glossary.find("Acme, Inc. Widget", 0, 17)]
    assert found == ["Acme, Inc.", "Widget"]


def test_xlsx_and_other_formats(tmp_path):
    book = openpyxl.Workbook()
    for row in (["de", "en"], ["Korb", "cart"], [None, "Acme"]):
        book.active.append(row)
    book.save(tmp_path / "terms.xlsx")
    (tmp_path / "terms.jsonl").write_text('{"en": "cart", "de": "Korb"}\n')
    for name, size in (("terms.xlsx", 2), ("terms.jsonl", 1)):
        glossary = read_glossary(tmp_path / name, "en", "de")
        assert (len(glossary), apply(glossary, "a cart")) == (size, "a Korb")


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.tsv", "\n", "no terms"),
        (
            "a.tsv",
            "cart\tKorb\ncart\tWagen\n",
            "line 2: 'cart' is given as both 'Korb' and 'Wagen'",
        ),
        ("a.tsv", "en\tfr\ncart\tpanier\n", "languages found: en, fr"),
        ("a.csv", "cart,Korb\nAcme, Inc.,Acme\n", "line 2: the row has 3 cells"),
        ("a.xlsx", "text", "not what its name says"),
    ],
)
def test_bad_files_are_explained(tmp_path, name, content, message):
    (tmp_path / name).write_text(content)
    with pytest.raises(InputError, match=message):
        read_glossary(tmp_path / name, "en", "de")


def test_a_missing_file_is_explained(tmp_path):
    with pytest.raises(InputError, match="absent"):
        read_glossary(tmp_path / "absent.tsv", "en", "de")
