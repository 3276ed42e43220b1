"""What holds in every format: a person's work stays, and a machine's is never taken for it."""

import json
import zipfile

import pytest

from domainmt.corpus.reading import NothingUsable
from domainmt.errors import InputError
from domainmt.formats.resources.places import review_path
from domainmt.project.data import copy_data
from domainmt.text.segment import Match, Translation

# The source's name, the target's, and the file around its entries, an entry, and what parts them.
FORMATS = [
    ("en.json", "de.json", "{{\n{}\n}}\n", '  "{}": "{}"', ",\n"),
    ("l/app_en.arb", "l/app_de.arb", "{{{}}}", '"{}": "{}"', ", "),
    (
        "values/s.xml",
        "values-de/s.xml",
        "<resources>\n{}\n</resources>",
        ' <string name="{}">{}</string>',
        "\n",
    ),
    ("en.lproj/L.strings", "de.lproj/L.strings", "{}\n", '"{}" = "{}"; // so', "\n\n"),
    ("m.properties", "m_de.properties", "# Heading\n\n{}", "{} = {}", "\n"),
    ("m.en.yaml", "m.de.yaml", "top:\n{}\n", "  # So\n  {}: {}", "\n"),
    (
        "R.resx",
        "R.de.resx",
        "<root>\n{}\n</root>\n",
        ' <data name="{}"><value>{}</value></data>',
        "\n",
    ),
    ("en-US/x/a.ftl", "de/x/a.ftl", "{}\n", "{} = {}", "\n"),
]


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(("source", "target", "frame", "entry", "gap"), FORMATS)
def test_only_missing_keys_are_added(app, source, target, frame, entry, gap, newline):
    def file(**texts):
        body = gap.join(entry.format(*each) for each in texts.items())
        return "\ufeff" + frame.format(body).replace("\n", newline)

    app.write({source: file(a="Open", b="Shut", c="Go on", d="Quit")})
    app.write({target: file(a="Öffnen", own="Eigen", d="Ende")})
    expected = file(a="Öffnen", b="SHUT", c="GO ON", own="Eigen", d="Ende")
    assert app.translate(source, target) == expected
    assert (app.counts["filled"], app.counts["kept"]) == (2, 2)
    persons = [("Open", "Öffnen"), ("Quit", "Ende")]
    assert app.pairs() == app.pairs(target) == app.pairs(source) == persons
    assert app.pairs(src="de", tgt="en") == [pair[::-1] for pair in persons]
    assert app.tally.as_dict()["skipped"]["machine translated"] == 2

    files = {path: path.stat().st_mtime_ns for path in app.folder.rglob("*")}
    assert (app.translate(source, target), app.seen) == (expected, [])
    assert {path: path.stat().st_mtime_ns for path in app.folder.rglob("*")} == files

    app.write({target: expected.replace("SHUT", "Zu")})
    assert ("Shut", "Zu") in app.pairs()


@pytest.fixture
def filled(app):
    app.write({"en.json": '{"a": "Open", "b": "Shut", "c": "-Go", "d": "Quit"}'})
    app.write({"de.json": '{"a": "Öffnen", "b": "", "c": null}'})
    match = Match("Shut it", "Mach zu", 0.8, "memory")
    app.answers = {"Shut": Translation("Zu", flags=("omission",), quality=0.4, matches=(match,))}
    app.translate("en.json", "de.json")
    return app


def test_the_review_file_says_what_a_reviewer_needs(filled):
    rows = filled.review("de.json")
    assert list(rows) == ["b", "c", "d"]
    cells = ["b", "Shut", "Zu", "machine", "0.40", "omission", "80% match: Shut it → Mach zu"]
    assert list(rows["b"].values())[:-1] == cells
    assert rows["c"]["translation"] == "'-GO"  # no formula


@pytest.mark.parametrize("delimiter", ",;")
def test_a_reviewer_accepts_and_corrects_in_the_review_file(filled, delimiter):
    changes = {"b": {"status": "ok", "translation": "Schließen"}, "c": {"status": ""}}
    filled.edit_review("de.json", changes | {"d": {"translation": "Ende?"}}, delimiter)
    accepted = [("Open", "Öffnen"), ("Shut", "Schließen"), ("-Go", "-GO")]
    assert filled.pairs() == accepted
    result = json.loads(filled.translate("en.json", "de.json", redo_fuzzy=True))
    assert (result, filled.seen) == ({"a": "Öffnen", "b": "Schließen", "c": "-GO", "d": "QUIT"}, [])
    assert [row["translation"] for row in filled.review("de.json").values()] == ["Ende?"]
    assert filled.pairs() == accepted


def test_the_review_file_goes_when_all_is_reviewed(filled):
    filled.write({"de.json": '{"a": "A", "b": "B", "c": "C", "d": "D"}'})
    filled.translate("en.json", "de.json")
    assert sorted(path.name for path in filled.folder.iterdir()) == ["de.json", "en.json"]


def test_a_machines_value_follows_its_source_and_a_persons_does_not(filled):
    filled.write({"en.json": '{"a": "Unlock", "b": "Close", "c": "-Go", "d": "Quit"}'})
    result = json.loads(filled.translate("en.json", "de.json"))
    assert (result["a"], result["b"], filled.seen) == ("Öffnen", "CLOSE", ["Close"])
    filled.translate("en.json", "de.json", redo_fuzzy=True)
    assert filled.seen == ["Close", "-Go", "Quit"]


def test_a_list_follows_its_source_until_a_person_touches_it(app):
    def translated(*texts):
        return json.loads(
            app.write({"en.json": json.dumps({"l": texts})}).translate("en.json", "de.json")
        )["l"]

    translated("One", "2")
    assert translated("One", "2", "Three") == ["ONE", "2", "THREE"]
    assert translated("Uno", "2", "Three") == ["UNO", "2", "THREE"]
    app.write({"de.json": app.read("de.json").replace("UNO", "Eins")})
    assert app.pairs() == [("Uno", "Eins")]
    assert translated("Zero", "Uno", "2", "Three") == ["Eins", "2", "THREE"]
    with pytest.raises(NothingUsable):  # its places no longer match
        app.pairs()


def test_a_renamed_key_or_changed_space_is_no_review(filled):
    for name in ("en.json", "de.json"):
        filled.write({name: filled.read(name).replace('"b"', '"x"').replace("QUIT", "QUIT ")})
    assert filled.pairs() == [("Open", "Öffnen")]
    filled.translate("en.json", "de.json")
    assert filled.pairs() == [("Open", "Öffnen")]


def test_machine_text_stays_out_through_archives_projects_and_monolingual_reading(filled, tmp_path):
    with zipfile.ZipFile(tmp_path / "app.zip", "w") as archive:
        for file in filled.folder.iterdir():
            archive.write(file, file.name)
    for name, path in (("one", filled.folder), ("two", filled.folder / "de.json")):
        copy_data([str(path)], tmp_path / name, "en", ["de"])
    for path in ("app.zip", "one/data", "two/data"):
        assert filled.pairs(tmp_path / path) == [("Open", "Öffnen")]
    assert filled.pairs(src="de", tgt=None) == [("Öffnen", "")]


def test_the_review_file_itself_gives_only_its_accepted_rows(filled):
    filled.edit_review("de.json", {"b": {"status": "ok"}})
    assert filled.pairs(".de.json.review.csv") == [("Shut", "Zu")]


def test_a_damaged_review_file_lets_nothing_through(filled):
    filled.edit_review("de.json", {"b": {"checksum": ""}})
    with pytest.raises(NothingUsable):
        filled.pairs()
    with pytest.raises(InputError, match=r"review.csv, line 2: the row has lost its checksum"):
        filled.translate("en.json", "de.json")


def test_a_withheld_key_is_left_out_with_all_that_depends_on_it(app):
    source = {
        "a": {"x": "Bad"},
        "b": "Good",
        "l": ["Good", "Bad"],
        "p": {"one": "Bad", "other": "Good"},
    }
    app.write({"en.json": json.dumps(source)}).answers = {"Bad": Translation("?", quality=0.1)}
    assert json.loads(app.translate("en.json", "de.json", min_quality=0.5)) == {"b": "GOOD"}
    assert app.counts == {"filled": 1, "withheld": 5}
    assert list(json.loads(app.translate("en.json", "de.json"))) == list(source)


def test_an_output_elsewhere_starts_from_the_inputs_own_translation(filled):
    earlier = filled.folder / "de.json"
    assert filled.translate("en.json", "out/de.json", earlier=earlier) == filled.read("de.json")
    assert filled.review("out/de.json") == filled.review("de.json")
    filled.write({"de.json": filled.read("de.json").replace("Zu", "Schließen")})
    filled.write({"out/de.json": filled.read("out/de.json").replace("QUIT", "Ende")})
    result = json.loads(filled.translate("en.json", "out/de.json", earlier=earlier))
    assert (result["b"], result["d"], filled.seen) == ("Schließen", "Ende", [])


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("de.json", '{"a": "x",\n', "line 2: it is not JSON"),
        ("fr.json", '{"a": "Ouvrir la fenêtre"}', "it is in 'fr'"),
        ("package.json", '{"name": "shop"}', "holds settings"),
        ("en.json", '{"a": "Open"}', "also read"),
    ],
)
def test_an_output_that_cannot_be_updated_stays(app, name, content, cause):
    app.write({"en.json": '{"a": "Open"}', name: content})
    with pytest.raises(InputError, match=cause):
        app.translate("en.json", name)
    assert (app.read(name), app.seen) == (content, [])
    assert not review_path(app.folder / name).exists()


def test_an_output_that_changes_meanwhile_stays(app):
    def model(segments):
        app.write({"de.json": '{"a": "Öffnen"}'})
        return (Translation(segment.text) for segment in segments)

    app.write({"en.json": '{"a": "Open"}'}).model = model
    with pytest.raises(InputError, match="changed during"):
        app.translate("en.json", "de.json")
    assert app.read("de.json") == '{"a": "Öffnen"}'
