import pytest

from domainmt.text.masking import Masker
from domainmt.translation.glossary import Glossary

WORDS = {"hidden", "user", "name", "username", "nickname", "drag", "drop", "id", "file"}
MASKER = Masker(lambda _: True, is_word=WORDS.__contains__)


@pytest.mark.parametrize(
    ("label", "seen", "hypothesis", "expected"),
    [
        ("&File", "File", "Datei", "&Datei"),
        ("_Open...", "Open...", "Öffnen...", "Ö_ffnen..."),
        ("E&xit", "Exit", "Beenden", "&Beenden"),
        ("~Save", "Save", "Speichern", "~Speichern"),
        ("Save _As", "Save As", "Datei speichern als", "Datei speichern _als"),
        ("Dat_e:", "Date:", "Datum:", "_Datum:"),
        ("Show hi_dden files", "Show hidden files", "Alle Dateien", "Alle _Dateien"),
        ("O&K", "OK", "OK", "O&K"),
        ("_Undo %s", "Undo [1]", "[1] zurück", "%s z_urück"),
        ("&Open a.txt", "Open [1]", "[1] laden", "a.txt &laden"),
        ("Read/_Write", "Read/Write", "Lesen/Schreiben", "_Lesen/Schreiben"),
        ("&Save and go", "Save and go", "&Sichern & los", "&Sichern && los"),
        ("&Save & go", "Save & go", "Sichern & los", "&Sichern & los"),
        ("_Next", "Next", "_Weiter_", "_Weiter"),
        ("&File...", "File...", "ファイル...", "ファイル(&F)..."),
        ("&File", "File", "Файл", "&Файл"),
        ("ファイル(&F)", "ファイル", "File", "&File"),
    ],
)
def test_the_word_is_translated_and_gets_one_mark(label, seen, hypothesis, expected):
    masked = MASKER.mask(label)
    assert (masked.text, masked.source) == (seen, label)
    assert MASKER.restore(masked, hypothesis) == expected


@pytest.mark.parametrize(
    "text",
    ["R&D", "Q&As", "AT&T", "b&w", "Use drag&drop", "Tom & Jerry", "Drag && Drop", "a &amp; b",
     "Invalid user_id", "Bad user_name", "Bad nick_name", "Content_Type", "The _id is missing.",
     "Call _init()", "a=1&b=2", "~5 km", "~/notes", "_one_", "%s_old", "pears, &c."],
)  # fmt: skip
def test_other_marks_are_no_accelerator(text):
    assert MASKER.mask(text).accelerator is None


def test_spans_keep_their_places_in_the_label():
    for label in ("%s E&xit %d", "%s 終了(&X)%d"):
        for spans in (MASKER.protected(label), MASKER.mask(label).spans):
            assert [label[span.start : span.end] for span in spans] == ["%s", "%d"]


def test_a_glossary_term_gets_the_mark():
    assert MASKER.mask("E&xit", Glossary({"exit": "Beenden"}).find).source == "&Beenden"


@pytest.mark.parametrize("tgt", ["Ausfüh_ren", "Ausführen", "Ausführen(_R)"])
def test_training_sees_no_mark(tgt):
    assert MASKER.mask_pair("_Run", tgt) == ("Run", "Ausführen")
