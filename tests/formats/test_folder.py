import shutil
from pathlib import Path

import pytest

from domainmt.errors import InputError
from domainmt.formats.folder import translate_path
from domainmt.text.segment import Match, Translation

POT = 'msgid "cat"\nmsgstr ""\n\nmsgid "hen"\nmsgstr ""\n'
TABLE = "en,de\ndog,\n"


def catalog(language, cat="", hen=""):
    header = f'msgid ""\nmsgstr "Language: {language}\\nContent-Type: text/plain; charset=UTF-8\\n"'
    return f'{header}\n\nmsgid "cat"\nmsgstr "{cat}"\n\nmsgid "hen"\nmsgstr "{hen}"\n'


def write(files, folder="in"):
    for name, text in files.items():
        Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
        Path(folder, name).write_text(text)


def read(folder="out"):
    files = (file for file in Path(folder).rglob("[!.]*") if file.is_file())
    return {file.relative_to(folder).as_posix(): file.read_text() for file in files}


def dates():
    return {file: file.stat().st_mtime_ns for file in Path().rglob("*") if file.is_file()}


@pytest.fixture
def run(fill, monkeypatch, tmp_path):
    """`run.calls` counts the uses of the translator in the last run."""
    (tmp_path / "work").mkdir()
    monkeypatch.chdir(tmp_path / "work")
    monkeypatch.setenv("DOMAINMT_CACHE", str(tmp_path / "cache"))

    def translate(segments):
        run.calls += 1
        return fill.translate(segments)

    def run(output="out", tgt="de", **options):
        run.calls = 0
        fill.seen.clear()
        return translate_path(Path("in"), Path(output), translate, "en", tgt, **options)

    return run


MIXED = {"po/app.pot": POT, "a.csv": TABLE, "docs/a.txt": "owl\n", "en.json": '{"a": "Fox"}'}


@pytest.mark.parametrize("output", ["out", "in", "in/out"])
@pytest.mark.parametrize("has_cache", [True, False])
def test_a_second_run_does_nothing(run, tmp_path, output, has_cache):
    write(MIXED)
    first = run(output)
    assert (len(first.written), first.counts["filled"]) == (4, 5)
    if not has_cache:
        shutil.rmtree(tmp_path / "cache")
    before = dates()
    assert not run(output).written
    assert not run.calls
    assert dates() == before


@pytest.mark.parametrize(
    ("source", "apart", "in_place"),
    [
        ("a/notes.txt", "a/notes.txt", "a/notes.de.txt"),
        ("docs/en/how-to.txt", "docs/de/how-to.txt", None),
        ("help-en/a.txt", "help-de/a.txt", None),
        ("how-to/a.txt", "how-to/a.txt", "how-to/a.de.txt"),
        ("notes.en.txt", "notes.de.txt", None),
        ("train.en", "train.de", None),
        ("app.pot", "app.po", "de.po"),
        ("en/LC_MESSAGES/app.po", "de/LC_MESSAGES/app.po", None),
        ("news.en-de.csv", "news.en-de.csv", None),
        ("locales/en.json", "locales/de.json", None),
    ],
)
def test_where_an_output_goes(run, source, apart, in_place):
    texts = {".pot": POT, ".po": catalog("en"), ".csv": TABLE, ".json": '{"a": "Fox"}'}
    write({source: texts.get(Path(source).suffix, "owl\n")})
    assert run().written == [Path("out", apart)]
    assert run("in").written == [Path("in", in_place or apart)]


@pytest.mark.parametrize(
    ("french", "german"),
    [
        ("fr.po", "de.po"),
        ("fr/LC_MESSAGES/app.po", "de/LC_MESSAGES/app.po"),
        ("app.fr.po", "app.de.po"),
    ],
)
def test_a_template_follows_the_layout_of_the_other_catalogs(run, french, german):
    write({"app.pot": POT, french: catalog("fr", "chat")})
    summary = run("in")
    assert summary.written == [Path("in", german)]
    assert list(summary.passed_over) == [Path("in", french)]
    assert read("in")[french] == catalog("fr", "chat")


def test_a_document_that_the_input_folder_has_in_other_languages_is_not_made_again(run):
    write({f"help-{tag}/a.txt": "x\n" for tag in ("en", "de", "zh-rCN")} | {"help-en/b.txt": "y\n"})
    assert run().written == [Path("out/help-de/b.txt")]


def test_of_two_variants_of_the_target_language_only_its_own_is_filled(run):
    write({"app.pot": POT, "pt.po": catalog("pt"), "pt_BR.po": catalog("pt_BR")})
    assert run("in", "pt-BR").written == [Path("in/pt_BR.po")]


def test_the_input_folders_translations_are_used_until_a_person_edits_the_output(run):
    write({"app.pot": POT, "de.po": catalog("de", "Katze")})
    run()
    assert list(read()) == ["de.po"]
    assert all(word in read()["de.po"] for word in ("Katze", "HEN"))

    write({"de.po": catalog("de", "Katze", "Huhn")})
    run()
    assert "Huhn" in read()["de.po"]
    write({"de.po": read()["de.po"].replace("Katze", "Kater")}, "out")
    for more in ("owl", "fox"):
        write({"app.pot": f'{POT}\nmsgid "{more}"\nmsgstr ""\n'})
        run()
        assert all(word in read()["de.po"] for word in ("Kater", more.upper()))


def test_two_inputs_never_share_an_output(run):
    write({"docs/a.en.txt": "owl\n", "docs/a.en-GB.txt": "fox\n", "a.pot": POT})
    write({"a.po": catalog("de", "Katze")})
    summary = run()
    assert sorted(read()) == ["a.po", "docs/a.de.txt"]
    assert "Katze" in read()["a.po"]
    assert read()["docs/a.de.txt"] == "OWL\n"
    assert list(summary.passed_over) == [Path("in/docs/a.en-GB.txt")]


def test_a_persons_document_is_left_as_it_is_and_named_once_its_source_changes(run):
    write({"a.txt": "owl\n", "b.txt": "fox\n", "c.txt": "hen\n"})
    write({"c.txt": "Huhn\n"}, "out")
    run()
    write({"a.txt": "Eule\n"}, "out")
    write({"a.txt": "owls\n", "b.txt": "foxes\n"})
    summary = run()
    assert read() == {"a.txt": "Eule\n", "b.txt": "FOXES\n", "c.txt": "Huhn\n"}
    assert f"changed since its translation was edited: {Path('in/a.txt')}" in str(summary)


def test_what_is_not_text_for_this_model_is_passed_over(run):
    others = {
        "fr/a.txt": "hibou\n",
        "a.fr.txt": "hibou\n",
        "other.po": catalog("fr"),
        "prices.csv": "sku,price\n1,2\n",
        "package.json": '{"name": "shop", "version": "1.0.0", "scripts": {"test": "jest"}}',
        "requirements.txt": "numpy\n",
        "rules.txt": "# Keep these\n-keep class * {\n  native <methods>;\n}\n",
        "LICENSE.txt": "Permission is granted.\n",
        "main.py": "print()\n",
        "configure": "echo\n",
    }
    unseen = {".git/a.txt": "x\n", "node_modules/a/a.txt": "x\n", "b.txt.~1~": "x\n"}
    write({"a.txt": "owl\n", "terms.csv": "en,de\nAcme,\n"} | others | unseen)
    Path("in/loop").symlink_to(".")
    summary = run(glossary=Path("in/terms.csv"))
    assert list(read()) == ["a.txt"]
    assert set(summary.passed_over) == {Path("in", name) for name in others}
    assert not summary.failed


def test_a_bad_file_does_not_stop_the_rest(run):
    write({"a.po": "msgid cat\n", "b.txt": "owl\n", "c.csv": TABLE, "d.txt": "fox\n"})
    write({"c.csv": "Meine Notizen\n", "d.txt/x": ""}, "out")
    for _ in range(2):
        summary = run()
        assert list(summary.failed) == [Path("in", name) for name in ("a.po", "c.csv", "d.txt")]
        assert summary.failed[Path("in/a.po")].line == 1
    assert read() == {"b.txt": "OWL\n", "c.csv": "Meine Notizen\n", "d.txt/x": ""}


def test_a_translator_that_fails_stops_the_run(run):
    def failing(segments):
        raise InputError("the glossary is damaged")

    write(MIXED)
    with pytest.raises(InputError, match="glossary"):
        translate_path(Path("in"), Path("out"), failing, "en", "de")


def test_other_settings_make_untouched_outputs_anew(run, fill):
    write({"a.txt": "owl\n", "a.pot": POT})
    write({"terms.csv": "one"}, ".")
    run(made_with=["model", Path("terms.csv"), Path("out")])
    fill.answers |= {"owl": "Eule", "cat": "Katze"}
    assert not run(made_with=["model", Path("terms.csv"), Path("out")]).written
    write({"terms.csv": "two"}, ".")
    assert len(run(made_with=["model", Path("terms.csv"), Path("out")]).written) == 2


def test_what_was_withheld_is_tried_again_only_with_other_settings(run, fill):
    fill.answers["cat"] = Translation("Katze", quality=0.3)
    write({"a.pot": POT})
    assert run(min_quality=0.5).counts["withheld"] == 1
    run(min_quality=0.5)
    assert not run.calls
    run()
    assert "Katze" in read()["a.po"]


@pytest.mark.parametrize(
    ("output", "message"), [("out", "no file to translate.*main.py"), ("in/main.py", "is a file")]
)
def test_refusals(run, output, message):
    write({"main.py": "print()\n"})
    with pytest.raises(InputError, match=message):
        run(output)


def test_the_summary(run, fill):
    near = (Match("owls", "Eulen", 0.7, ""),)
    fill.answers |= {f"w{n}": Translation("x", quality=n / 10) for n in range(1, 10)} | {
        "hen": Translation("hen", quality=0.2),
        "cat": Translation("Katze", from_memory=True, quality=0.2, matches=near),
        "owl": Translation("Eule\x1b", quality=0.25, flags=("number",), matches=near),
    }
    write({"a.pot": POT, "b.txt": "".join(f"w{n}\n" for n in range(9, 0, -1)) + "owl\nowl\n"})
    assert str(run(min_quality=0.15)).replace("\\", "/").splitlines() == [
        "Files: 2 written.",
        "Segments: 12 filled (1 from memory, 2 steered, 2 flagged), "
        "1 left untranslated for low quality.",
        "Read first:",
        "  0.20  w2 → x  in out/b.txt",
        "  0.25  owl → Eule  (check number)  in out/b.txt",
        *(f"  0.{n}0  w{n} → x  in out/b.txt" for n in (3, 4, 5)),
    ]
