"""An output that exists already, in every format but PO, which has a merge of its own."""

import json

import openpyxl
import pytest

from domainmt.errors import InputError
from domainmt.formats.filling import translate_file


def xliff(texts):
    units = "".join(f'<trans-unit id="{t}"><source>{t}</source></trans-unit>\n' for t in texts)
    return f'<xliff version="1.2"><file source-language="en"><body>\n{units}</body></file></xliff>'


def xliff2(texts):
    units = "".join(f'<unit id="{t}"><segment><source>{t}</source></segment></unit>' for t in texts)
    return f'<xliff version="2.0" srcLang="en"><file id="f">{units}</file></xliff>'


def tmx(texts):
    units = "".join(f'<tu><tuv xml:lang="en"><seg>{text}</seg></tuv></tu>\n' for text in texts)
    return f'<tmx><header srclang="en"/><body>\n{units}</body></tmx>'


INPUTS = {
    ".xlf": xliff,
    ".xliff": xliff2,
    ".tmx": tmx,
    ".csv": lambda texts: "key,en\n" + "".join(f"k-{text},{text}\n" for text in texts),
    ".tsv": lambda texts: "en\tde\n" + "".join(f"{text}\t\n" for text in texts),
    ".jsonl": lambda texts: "".join(json.dumps({"en": text}) + "\n" for text in texts),
}


class Files:
    def __init__(self, fill, ending):
        self.fill, self.ending = fill, ending
        self.source, self.target = fill.folder / f"in{ending}", fill.folder / f"out{ending}"

    def run(self, content):
        if content is not None:
            is_text = isinstance(content, str)
            self.source.write_text(content if is_text else INPUTS[self.ending](content))
        self.fill.seen.clear()
        translate_file(self.source, self.target, self.fill.translate, "en", "de")
        return self.target.read_text(errors="replace")

    def edit(self, old, new):
        assert old in self.target.read_text()
        self.target.write_text(self.target.read_text().replace(old, new, 1))
        return self.target.read_text()

    @property
    def backups(self):
        return [file.read_bytes() for file in sorted(self.fill.folder.glob("*~"))]

    def refuses(self, content, message):
        before = self.target.read_bytes()
        with pytest.raises(InputError, match=message):
            self.run(content)
        assert self.target.read_bytes() == before
        assert not self.fill.seen


@pytest.fixture(params=INPUTS)
def files(request, fill):
    return Files(fill, request.param)


def test_an_untouched_output_is_written_anew(files):
    files.run(["cat", "dog"])
    files.fill.answers["cat"] = "Katze"
    result = files.run(["cat", "hen"])
    assert "Katze" in result
    assert "dog" not in result.lower()
    assert not files.backups


def test_a_draft_that_still_has_the_machines_mark_is_kept(files):
    files.run(["cat", "dog"])
    edited = files.edit("CAT", "Kater")
    assert files.run(["cat", "dog"]) == edited
    assert not files.fill.seen
    assert not files.backups


def test_work_is_carried_into_an_input_that_has_grown_and_stays_on_later_runs(files):
    files.run(["cat", "dog"])
    files.edit("CAT", "Kater")
    result = files.run(["hen", "dog", "cat"])
    assert [segment.text for segment in files.fill.seen] == ["hen"]
    assert result.index("HEN") < result.index("DOG") < result.index("Kater")
    assert files.run(["hen", "dog", "cat"]) == result
    assert "Kater" in files.run(["cat", "dog", "owl"])


@pytest.mark.parametrize("is_carried_first", [False, True])
def test_a_translation_with_no_place_is_kept_in_a_backup(files, is_carried_first):
    files.run(["cat", "dog"])
    files.edit("DOG", "Hund")
    before = files.edit("CAT", "Kater")
    if is_carried_first:
        before = files.run(["cat", "dog", "owl"])
    result = files.run(["dog", "hen"])
    assert "Hund" in result
    assert "Kater" not in result
    assert files.backups[-1] == before.encode()
    assert files.run(["dog", "hen"]) == result
    assert len(files.backups) == 1 + is_carried_first


@pytest.mark.parametrize(
    ("ending", "old", "new"),
    [
        (".xlf", "cat</source>", "cat</source><note>Which cat?</note>"),
        (".xliff", '"cat">', '"cat"><notes><note>Which cat?</note></notes>'),
        (".tmx", "<tu>", "<tu><note>Which cat?</note>"),
        (".tsv", "de\ncat\t", "de\tdomainmt_de_note\ncat\t\tWhich cat?"),
        (".jsonl", '"cat"', '"cat", "domainmt_de_note": "Which cat?"'),
    ],
)
def test_a_note_on_an_untranslated_unit_stays(fill, ending, old, new):
    files = Files(fill, ending)
    files.target.write_text(INPUTS[ending](["cat"]).replace(old, new))
    for texts in (["dog", "cat"], ["cat", "hen"]):
        result = files.run(texts)
        assert "CAT" in result
        assert result.count("Which cat?") == 1


def test_an_output_that_cannot_be_read_is_left_alone(files):
    files.target.write_text("Meine Notizen\n")
    files.refuses(["cat"], f"out{files.ending}")


def test_a_units_state_and_notes_are_carried_with_it(fill):
    files = Files(fill, ".xlf")
    unit = '<source>cat</source><target state="final">Katze</target><note>Agreed.</note>'
    files.target.write_text(xliff(["cat"]).replace("<source>cat</source>", unit))
    assert unit in files.run(["dog", "cat"])

    foreign = files.target.read_text().replace("<note>", '<note my:by="Jo">')
    files.target.write_text(foreign.replace("<xliff ", '<xliff xmlns:my="urn:my" '))
    files.refuses(["dog", "cat", "hen"], "do not fit")


def test_a_repeated_text_keeps_the_translation_of_its_own_row(fill):
    files = Files(fill, ".csv")
    files.target.write_text("key,en,de\nnoun,Order,Bestellung\nverb,Order,Bestellen\n")
    rows = files.run("key,en\nsort,Order\nverb,Order\nnoun,Order\n").splitlines()[1:]
    assert [row.split(",")[2] for row in rows] == ["ORDER", "Bestellen", "Bestellung"]


def test_another_languages_column_is_kept_or_stops_the_run(fill):
    files = Files(fill, ".csv")
    files.target.write_text("en,de,fr\ncat,Katze,chat\ndog,,chien\n")
    assert "dog,DOG,chien,machine" in files.run("en\ncat\ndog\n")
    files.refuses("en\ncat\ndog\nhen\n", "its column 'fr' for 'cat' would be lost")


def test_a_column_of_the_reviewers_own_is_kept_in_the_output_or_in_a_backup(fill):
    files = Files(fill, ".csv")
    files.target.write_text("en,de,remark\ncat,Katze,agreed\ndog,,ask\n")
    before = files.run("en\ncat\ndog\n")
    assert "dog,DOG,ask,machine" in before
    assert "cat,Katze" in files.run("en\ncat\ndog\nhen\n")
    assert files.backups == [before.encode()]


def test_a_correction_in_the_input_reaches_an_untouched_output(fill):
    files = Files(fill, ".csv")
    files.run("en,de\ncat,Kater\ndog,\n")
    assert "cat,Katze" in files.run("en,de\ncat,Katze\ndog,\n")
    assert "cat,Katze" in files.run("en,de\ncat,\ndog,\n")


def test_a_reviewed_workbook_keeps_its_translations(fill):
    def save(path, *rows):
        book = openpyxl.Workbook()
        for row in (("en", "de"), *rows):
            book.active.append(row)
        book.save(path)

    files = Files(fill, ".xlsx")
    save(files.source, ["cat"], ["dog"])
    files.run(None)
    files.run(None)
    save(files.target, ["cat", "Kater"], ["dog"])
    files.run(None)
    column = openpyxl.load_workbook(files.target).active["B"]
    assert [cell.value for cell in column] == ["de", "Kater", "DOG"]
    assert not files.backups

    save(files.source, ["hen"], ["cat"], ["dog"])
    save(files.target, ["cat", "Kater"], ["dog", "=B2"])
    before = files.target.read_bytes()
    files.run(None)
    column = openpyxl.load_workbook(files.target).active["B"]
    assert [cell.value for cell in column] == ["de", "HEN", "Kater", "DOG"]
    assert files.backups == [before]


def test_text_that_is_not_known_to_be_untouched_is_kept_in_a_backup(fill):
    files = Files(fill, ".txt")
    files.target.write_text("CAT\n")
    files.run("cat\n")
    assert files.run("dog\n") == "DOG\n"
    assert not files.backups
    for word in ("Hund", "Rüde"):
        files.edit("DOG", word)
        assert files.run("dog\n") == "DOG\n"
    assert files.backups == [b"Hund\n", "Rüde\n".encode()]


def test_an_output_that_is_saved_during_the_run_is_left_alone(fill, tmp_path):
    source, target = tmp_path / "a.txt", tmp_path / "b.txt"
    source.write_text("cat\n")

    def slow(segments):
        target.write_text("Kater\n")
        return fill.translate(segments)

    with pytest.raises(InputError, match="changed during the translation"):
        translate_file(source, target, slow, "en", "de")
    assert target.read_text() == "Kater\n"
