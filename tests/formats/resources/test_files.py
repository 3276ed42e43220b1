"""Telling resource files from others, and finding each one's translation."""

import json
from pathlib import Path

import pytest

from domainmt.errors import InputError
from domainmt.formats.base import Unsuited
from domainmt.formats.resources import files
from domainmt.formats.resources.folders import resource_outputs

STRINGS = '<resources><string name="a">{}</string></resources>'
OTHERS = {
    "package.json": '{"name": "shop", "description": "A fine shop"}',
    "en/about.json": '{"name": "Shop", "version": "1.0.2", "description": "A fine shop"}',
    "tasks.json": '{"build": "make all -j", "out": "dist/app", "mode": "fast", "n": "Shop"}',
    "en/stats.json": '{"title": "News of the day", "lines": 2000, "clean": true}',
    "train.en.json": '{"data": [{"text": "One sentence."}, {"text": "And another."}]}',
    "sa.json": '{"type": "service_account", "project_id": "shop-1"}',
    "en/compiled.json": json.dumps({"m": {f"k{n}": ["Close it"] for n in range(30)}}),
    "rows.en.json": '{"en": "One"}\n{"en": "Two"}\n',
    "list.en.json": '["One sentence."]',
    "all.json": '{"en": {"a": "Open"}, "de": {"a": "Öffnen"}}',
    "res/layout/main.xml": '<LinearLayout><TextView text="Hello there"/></LinearLayout>',
    "res/values/colors.xml": '<resources><color name="red">#f00</color></resources>',
    "res/values/donottranslate.xml": STRINGS.format("Open"),
    "ci.yml": "name: Build it\njobs:\n  test:\n    name: Run the tests\n",
    "src/en.ts": 'export default {open: "Open"}\n',
    "application.properties": "app.title=My fine shop\n",
    "db.properties": "url=jdbc:h2:mem\nuser=sa\ndriver=org.h2.Driver\n",
    "en/mail.ftl": "<#if user>Hello ${user}</#if>\n",
}
LAUGHS = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(12))
MERGES = "".join(f"  m{n + 1}: &m{n + 1} {{<<: *m{n}, k{n}: v}}\n" for n in range(5000))


def outputs(app, root="", output="", tgt="de"):
    paths = sorted(path for path in (app.folder / root).rglob("*") if path.is_file())
    found = resource_outputs(paths, app.folder / root, app.folder / output, "en", tgt, None)
    return {
        source.relative_to(app.folder).as_posix(): target.relative_to(app.folder).as_posix()
        for source, (target, _) in found.items()
    }


@pytest.mark.parametrize("name", OTHERS)
def test_what_is_no_resource_is_refused_when_named(app, name):
    with pytest.raises(Unsuited, match=Path(name).name):
        app.write(OTHERS).translate(name, f"out{Path(name).suffix}")
    assert not app.seen


def test_what_is_no_resource_is_passed_over_in_a_folder(app):
    app.write(OTHERS | {"video.ts": b"G@\x00\x10\xff", "empty.ts": ""})
    assert outputs(app) == outputs(app, output="out") == {}
    german = {name.replace("en", "de"): text.replace("e ", "a ") for name, text in OTHERS.items()}
    app.write(german | {"t.en": "Hello\n", "t.de": "Hallo\n", "t.ts": "Avuxeni\n"})
    assert (app.pairs(), app.tally.unreadable) == ([("Hello", "Hallo")], set())
    assert app.pairs(tgt="ts") == [("Hello", "Avuxeni")]


@pytest.mark.parametrize(
    ("source", "tgt", "target"),
    [
        ("l/en.json", "pt_br", "l/pt-BR.json"),
        ("l/en.default.json", "de", "l/de.default.json"),
        ("_locales/en/messages.json", "pt-BR", "_locales/pt_BR/messages.json"),
        ("l/en-US/hr/to.json", "de", "l/de/hr/to.json"),
        ("app_en.arb", "zh-Hant", "app_zh_Hant.arb"),
        ("devise.en.yml", "de", "devise.de.yml"),
        ("values/s.xml", "pt-BR", "values-pt-rBR/s.xml"),
        ("values-night/s.xml", "sr-Latn", "values-b+sr+Latn-night/s.xml"),
        ("values-en/s.xml", "he", "values-iw/s.xml"),
        ("Base.lproj/Main.strings", "zh-Hans", "zh-Hans.lproj/Main.strings"),
        ("src/en/shop/Messages.properties", "pt-BR", "src/en/shop/Messages_pt_BR.properties"),
        ("R.resx", "pt-BR", "R.pt-BR.resx"),
        ("Strings/en-US/R.resw", "de", "Strings/de/R.resw"),
        ("app_en.ts", "de", "app_de.ts"),
        ("de_DE.ts", "de", "de_DE.ts"),
    ],
)
def test_where_a_translation_goes(app, source, tgt, target):
    contents = {
        ".xml": STRINGS.format("Open"),
        ".yml": "en:\n  a: Open",
        ".strings": 'a = "Open";',
        ".properties": "a = Open",
        ".ts": "<TS/>",
        **dict.fromkeys(
            [".resx", ".resw"], '<root><data name="a"><value>Open</value></data></root>'
        ),
    }
    app.write({source: contents.get(Path(source).suffix, '{"a": "Open"}')})
    assert outputs(app, tgt=tgt) == {source: target}


def test_a_family_has_one_source_and_keeps_its_spelling(app):
    text = '{"a": "Open"}'
    app.write(dict.fromkeys(["l/en.json", "l/en-GB.json", "l/fr.json", "l/de-DE.json"], text))
    app.write({"en/x/fr.json": text, "en/x/en.json": text, "l/de-AT.json": text})
    app.write({"values/s.xml": STRINGS.format("Color"), "values-en-rGB/s.xml": "<resources/>"})
    app.write(dict.fromkeys(["m/main.json", "m/main-fr.json", "m/alone.json"], text))
    assert outputs(app) == {
        "m/main.json": "m/main-de.json",
        "l/en.json": "l/de-DE.json",
        "en/x/en.json": "en/x/de.json",
        "values/s.xml": "values-de/s.xml",
    }


def test_files_that_name_no_language_keep_their_names_in_another_folder(app):
    text = '{"a": "Open"}'
    app.write({"a.ftl": "-brand = Shop", "strings.json": text, "cities.json": text, "b.json": "{"})
    assert outputs(app) == {}
    assert list(outputs(app, output="out").values()) == [
        "out/a.ftl",
        "out/b.json",
        "out/strings.json",
    ]


def test_the_folder_itself_may_name_the_language(app):
    app.write({"en/a.json": '{"a": "Open"}', "values/s.xml": STRINGS.format("Open")})
    app.write({"de-DE/a.json": "{}", "values-de-rDE/s.xml": "<resources/>"})
    assert outputs(app, "en", "de") == {"en/a.json": "de/a.json"}
    assert outputs(app, "values", "values-de") == {"values/s.xml": "values-de/s.xml"}


def test_a_base_file_serves_only_its_own_language(app):
    german = " ".join(["Die Datei konnte nicht geöffnet werden."] * 6)
    english = "The file could not be opened"
    app.write(
        {"a/values/s.xml": STRINGS.format(german), "a/values-fr/s.xml": STRINGS.format("Zut")}
    )
    app.write(
        {"b/values/s.xml": STRINGS.format(english), "b/values-fr/s.xml": STRINGS.format("Eh")}
    )
    assert app.pairs(src="de", tgt="fr") == [(german, "Zut")]
    assert app.pairs(src="en", tgt="fr") == [(english, "Eh")]
    assert list(outputs(app)) == ["b/values/s.xml"]


def test_plural_forms_pair_with_the_sources_and_copies_are_no_translations(app):
    app.write({"en.yml": "en:\n  a: Open\n  f:\n    one: A file\n    other: Files\n"})
    app.write({"pl.yml": "pl:\n  a: Open\n  f:\n    one: Plik\n    few: Pliki\n    other: Pliku\n"})
    assert app.pairs(tgt="pl") == [("A file", "Plik"), ("Files", "Pliku"), ("Files", "Pliki")]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("en.json", '{"a": "Open",\n"b": "Sh', "line 2: it is not JSON"),
        ("en.json", '{"a":' * 50_000, "nested too deeply"),
        ("en.json", b'{"a": "Caf\xe9"}', "--encoding"),
        ("en.yml", "en:\n  a: b\n c: d", "line 3: the YAML cannot be read"),
        ("en.yml", "en:\n  a: *b", "line 2: .* no anchor"),
        ("en.yml", "en: " + "[" * 50_000, "nest"),
        ("s.xml", "<resources>\n<string>", "line 2: the XML cannot be read"),
        ("s.xml", "<resources>" + "<a>" * 50_000, "deeper than the limit"),
        (
            "s.xml",
            f'<!DOCTYPE r [<!ENTITY e0 "ha">{LAUGHS}]><resources a="&e12;"/>',
            "amplification",
        ),
        (
            "s.xml",
            '<!DOCTYPE r [<!ENTITY e SYSTEM "own.txt">]>' + STRINGS.format("&e;"),
            "external",
        ),
        ("a.strings", '"a" = "b";\n"c" = "d"\n"e" = "f";', "line 2: an entry cannot be read"),
        ("a.ftl", "a = Open\nb = { $n\n", "line 2: an entry cannot be read"),
        ("a.ftl", "a = " + "{" * 50_000, "nested too deeply"),
        ("a.xcstrings", '{"sourceLanguage": "en", "strings": {"a": 1}}', "malformed"),
        ("en.yml", f"en:\n  m0: &m0 {{a: b}}\n{MERGES}", "merges copy more"),
        ("fr.json", '{"a": "Ouvrir la fenêtre"}', "from 'fr'"),
        ("a.yml", "fr:\n  a: Ouvrir", "from 'fr'"),
        ("a.ts", '<TS language="fr"/>', "to 'fr'"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_fault_is_named_before_anything_is_translated(app, name, content, cause):
    with pytest.raises(InputError, match=f"{name}.*{cause}"):
        app.write({name: content}).translate(name, f"out{Path(name).suffix}")
    assert (app.seen, len(list(app.folder.iterdir()))) == ([], 1)


def test_a_folder_that_only_looks_like_a_language_is_no_fault(app):
    app.write({"hr/a.json": '{"a": "Request your leave"}', "io/a.json": '{"b": "Urlaub"}'})
    assert "REQUEST" in app.translate("hr/a.json", "io/a.json")


def test_aliases_and_entities_are_never_expanded(app):
    lists = "".join(f"  l{n + 1}: &l{n + 1} [{f'*l{n}, ' * 9}]\n" for n in range(30))
    xml = f'<!DOCTYPE r [<!ENTITY e0 "ha">{LAUGHS}]>' + STRINGS.format("Say &e12;")
    app.write({"en.yml": f"en:\n  l0: &l0 Say\n{lists}", "s.xml": xml})
    assert app.translate("en.yml", "de.yml") == f"de:\n  l0: &l0 SAY\n{lists}"
    assert app.translate("s.xml", "t.xml") == xml.replace("Say", "SAY")


def test_plurals_within_plurals_cannot_multiply_without_end(app):
    text = "a = " + "{ $n ->\n *[other] x " * 15 + "\n }" * 15
    with pytest.raises(InputError, match="longer than the limit"):
        app.write({"en.ftl": text}).translate("en.ftl", "ar.ftl", "ar")


def test_the_limit_on_size(app, monkeypatch):
    monkeypatch.setattr(files, "MAX_SIZE", 2**20)
    with pytest.raises(InputError, match="limit of 1 MiB"):
        app.write({"en.json": " " * 2**20 + "{}"}).translate("en.json", "de.json")
