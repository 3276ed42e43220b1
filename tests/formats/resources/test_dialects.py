"""What is particular to each format: its escapes, its plurals, and what it leaves alone."""

import json

import pytest
import yaml
from fluent.syntax import ast, parse


def resources(*lines, head="<resources>"):
    return "\n".join([head, *(f"    {line}" for line in lines), "</resources>\n"])


def test_json_keeps_its_layout_and_all_that_is_no_text(app):
    source = (
        '{\n\t"$schema": "a b",\n\n\t"a": {"b": "Say \\"hi\\"", "n": 1.50},\n\t"l": ["One", ""]\n}'
    )
    result = app.write({"en.json": source}).translate("en.json", "de.json")
    assert result == source.replace('Say \\"hi', 'SAY \\"HI').replace("One", "ONE")


def test_i18next_gets_the_forms_of_the_language(app):
    source = {"f_one": "A file", "f_other": "{{count}} files", "why_other": "Other"}
    source |= {"n_ordinal_one": "{{count}}st", "n_ordinal_other": "{{count}}th"}
    app.write({"en.json": json.dumps(source)})
    app.answers = {"2 files": "2 файла", "5 files": "5 файлов", "21 files": "21 файл"}
    assert json.loads(app.translate("en.json", "ru.json", "ru")) == {
        "f_one": "{{count}} файл",  # "A file" cannot serve 21
        "f_few": "{{count}} файла",
        "f_many": "{{count}} файлов",
        "f_other": "{{count}} FILES",
        "why_other": "OTHER",
        "n_ordinal_other": "{{count}}TH",
    }
    japanese = json.loads(app.translate("en.json", "ja.json", "ja"))
    assert list(japanese) == ["f_other", "why_other", "n_ordinal_other"]


def test_a_form_whose_number_the_model_spells_out_is_translated_without_one(app):
    app.write({"en.json": '{"f_one": "{{count}} file", "f_other": "{{count}} files"}'})
    app.answers = {"2 files": "două fișiere", "20 files": "20 de fișiere"}
    result = json.loads(app.translate("en.json", "ro.json", "ro"))
    assert (result["f_few"], result["f_other"]) == ("{{count}} FILES", "{{count}} de fișiere")


def test_older_i18next_numbers_its_forms(app):
    app.write({"en.json": '{"f": "{{count}} file", "f_plural": "{{count}} files"}'})
    assert list(json.loads(app.translate("en.json", "de.json"))) == ["f", "f_plural"]
    result = json.loads(app.translate("en.json", "ru.json", "ru"))
    assert [text[10:] for text in result.values()] == ["FILE", "FILE", "FILES", "FILES"]
    assert list(result) == ["f", "f_0", "f_1", "f_2"]


def test_arb_and_extensions_keep_their_notes(app):
    note = {"description": "A greeting", "placeholders": {"n": {"type": "int"}}}
    app.write({"app_en.arb": json.dumps({"@@locale": "en", "a": "Hi {n}", "@a": note})})
    result = json.loads(app.translate("app_en.arb", "app_pt_BR.arb", "pt"))
    assert result == {"@@locale": "pt_BR", "a": "HI {n}", "@a": note}
    app.write({"en/messages.json": json.dumps({"a": {"message": "Hi", **note}})})
    result = json.loads(app.translate("en/messages.json", "de/messages.json"))
    assert result == {"a": {"message": "HI", **note}}


@pytest.mark.parametrize(
    ("source", "seen", "answer", "written"),
    [
        (r"Don\'t \"go\"", 'Don\'t "go"', 'N\'y "va" & <', r"N\'y \"va\" &amp; &lt;"),
        ('" It\'s  so "', " It's  so ", " a  b ", r"\u0020a \u0020b\u0020"),
        ("\n  Two\n  lines\\nhere\n", "Two lines\nhere", "@a\nb", r"\@a\nb"),
        (
            'A <a href="x">b</a>',
            'A <a href="x">b</a>',
            '<a href="x">\'</a>',
            '<a href="x">\\\'</a>',
        ),
        ("<![CDATA[<b>Hi</b>]]>", "<b>Hi</b>", "<b>l'a</b>", r"<![CDATA[<b>l\'a</b>]]>"),
        ("&lt;b>Hi&lt;/b>", "<b>Hi</b>", "<b>x</b>", "&lt;b&gt;x&lt;/b&gt;"),
        ('Hi <xliff:g id="n">%s</xliff:g>', "Hi %s", "%s!", '<xliff:g id="n">%s</xliff:g>!'),
        ("Use <xliff:g>Pay</xliff:g>", "Use {Pay}", "{Pay} x", "<xliff:g>Pay</xliff:g> x"),
        ('<a href="en">Hi</a>', '<a href="en">Hi</a>', '<a href="de">Tag</a>', "Tag"),
    ],
)
def test_android_escapes(app, source, seen, answer, written):
    app.write({"values/strings.xml": resources(f'<string name="a">{source}</string>')})
    app.answers = {seen: answer}
    result = app.translate("values/strings.xml", "values-de/strings.xml")
    assert (app.seen, result) == ([seen], resources(f'<string name="a">{written}</string>'))


def test_android_leaves_to_the_base_file_what_is_not_translated(app):
    fixed = ['<string name="k" translatable="false">Key</string>', '<color name="c">#fff</color>']
    fixed.append('<string-array name="themes"><item>dark</item></string-array>')
    array = '<string-array name="l"><item>{}</item><item>@string/k</item></string-array>'
    app.write({"values/strings.xml": resources(*fixed, array.format("One"))})
    assert app.translate("values/strings.xml", "values-de/s.xml") == resources(array.format("ONE"))
    assert app.translate("values/strings.xml", "out.xml") == resources(*fixed, array.format("ONE"))


def test_android_adds_forms_and_namespaces_to_a_persons_file(app):
    def plural(**forms):
        items = [f'    <item quantity="{name}">{text}</item>' for name, text in forms.items()]
        return ['<plurals name="p">', *items, "</plurals>"]

    head, new = '<resources xmlns:x="urn:x">', '<string name="n">{} <x:g>%s</x:g></string>'
    app.write(
        {
            "values/s.xml": resources(
                *plural(one="%d a", other="%d b"), new.format("Hi"), head=head
            ),
            "values-pl/s.xml": resources(*plural(one="x", other="y")),
            "values-fr/s.xml": resources(*plural(one="x", other="y")),
        }
    )
    polish = plural(one="x", few="%d B", many="%d B", other="y")
    result = app.translate("values/s.xml", "values-pl/s.xml", "pl")
    assert result == resources(*polish, new.format("HI"), head=head)
    assert "many" not in app.translate("values/s.xml", "values-fr/s.xml", "fr")


def test_android_keeps_entities(app):
    text = '<!DOCTYPE resources [<!ENTITY app "Shop">]>' + resources(
        '<string name="a">Go &app;</string>'
    )
    assert app.write({"s.xml": text}).translate("s.xml", "t.xml") == text.replace("Go", "GO")


def test_apple_strings(app):
    source = '/* "x" = "y"; */\n"a" = "Hi \\"%@\\"\\n\\U00e9"; // so\nb="One\ntwo"; "Key";\n'
    app.write({"en.lproj/L.strings": source.encode("utf-16")})
    app.translate("en.lproj/L.strings", "de.lproj/L.strings")
    assert (app.folder / "de.lproj/L.strings").read_bytes().decode("utf-16") == (
        '/* "x" = "y"; */\n"a" = "HI \\"%@\\"\\nÉ"; // so\nb="ONE\\nTWO"; "Key" = "KEY";\n'
    )


@pytest.mark.parametrize(
    ("source", "seen", "answer", "written"),
    [
        ("a = Two \\\n    lines", "Two lines", " é😀\\", r"a = \ \u00e9\ud83d\ude00\\"),
        (r"a\ b:Caf\u00e9 \ud83d\ude00", "Café 😀", "l'a", r"a\ b:l'a"),
        ("a Café", "Café", "é", "a é"),
        ("a=Don''t {0}", "Don't {0}", "l'a {0}", "a=l''a {0}"),
        ("a=Open {0}", "Open {0}", "l'a {0}", "a=l''a {0}"),
        ("a=Use '{' {0}", "Use '{' {0}", "l'a '{' {0}", r"a=l\u2019a '{' {0}"),
        (
            "a=Got {0,choice,0#none|1<{0} files}",
            "Got {0, select, 0# {none} 1< {{0} files}}",
            "Hat {0, select, 0# {keine} 1< {{0} Dateien}}",
            "a=Hat {0,choice,0#keine|1<{0} Dateien}",
        ),
    ],
)
def test_properties_escapes(app, source, seen, answer, written):
    app.write({"m_en.properties": f"! It's\n{source}\nf.mnemonic=F\n"}).answers = {seen: answer}
    result = app.translate("m_en.properties", "m_de.properties")
    assert (app.seen, result) == ([seen], f"! It's\n{written}\nf.mnemonic=F\n")


def test_properties_in_latin_1_stay_so(app):
    app.write({"m_en.properties": b"a=Open\nb=Shut\n", "m_pl.properties": b"a=Otw\xf3rz\n"})
    app.answers = {"Shut": "ół"}
    app.translate("m_en.properties", "m_pl.properties", "pl")
    assert (app.folder / "m_pl.properties").read_bytes() == b"a=Otw\xf3rz\nb=\xf3\\u0142\n"


RAILS = """\
# Heading
en:
  base: &base
    ok: Fine  # so
  more:
    <<: *base
    days: [Day, ~, 3, true]
    order:
    - :year
    mail: |
      Dear %{name},

      thanks
    files:
      one: 'It''s one'
      other: "%{count} files"
"""


def test_rails_keeps_styles_and_anchors(app):
    expected = RAILS.replace("en:", '"no":')
    expected = expected.replace("Day", '"DAY"')
    for word in ("Fine", "Dear", "thanks", "It''s one", ' files"'):
        expected = expected.replace(word, word.upper())
    assert app.write({"en.yml": RAILS}).translate("en.yml", "no.yml", "no") == expected
    polish = yaml.safe_load(app.translate("en.yml", "pl.yml", "pl"))
    assert list(polish["pl"]["more"]["files"]) == ["one", "few", "many", "other"]


@pytest.mark.parametrize(
    "answer", ["No", "a: b", "a #b", "%{n} x", "1.5", "x\ny", "- a", "a ", '"a']
)
def test_yaml_quotes_what_needs_it(app, answer):
    app.write({"en.yml": "en:\n  a: Text\n  b: [Text]\n  c: >-\n    Text\n"}).answers = {
        "Text": answer
    }
    result = yaml.safe_load(app.translate("en.yml", "de.yml"))
    assert result == {"de": {"a": answer, "b": [answer], "c": answer}}


def test_yaml_takes_the_targets_indent_and_heeds_its_merges(app):
    target = "de:\n    mine: &m\n        mail: Post\n    more:\n        <<: *m\n"
    app.write({"en.yml": RAILS, "de.yml": target})
    result = yaml.safe_load(app.translate("en.yml", "de.yml"))["de"]
    assert (result["base"], result["more"]["mail"]) == ({"ok": "FINE"}, "Post")
    assert result["more"]["files"] == {"one": "IT'S ONE", "other": "%{count} FILES"}


def test_resx_translates_only_strings_that_are_not_locked(app):
    source = """<root>
  <resheader name="version"><value>two</value></resheader>
  <data name="a" xml:space="preserve"><value>Save &amp; go</value><comment>Note</comment></data>
  <data name="b"><value>Name</value><comment>{Locked}</comment></data>
  <data name="c"><value>Start Word {0}</value><comment>{Locked="Word"}</comment></data>
  <data name="d.Size" type="System.Drawing.Size"><value>wide</value></data>
  <data name="&gt;&gt;d.Parent"><value>panel</value></data>
</root>"""
    result = app.write({"R.resx": source}).translate("R.resx", "R.de.resx")
    assert result == source.replace("Save &amp; go", "SAVE &amp; GO").replace("Start", "START")


FLUENT = """\
### Heading

-brand = Shop
# Note
mail = You have { $n ->
        [one] a mail
       *[other] { $n } mails
    } in { -brand }
    .title = Inbox
    .accesskey = i
long =
    First line
    second line
"""


def test_fluent_translates_variants_and_their_sentence(app):
    app.write({"en/a.ftl": FLUENT})
    app.answers = {
        "You have { n-variant } in { -brand }": "In { -brand }: { n-variant }",
        "First line\nsecond line": "a }\n* b",
    }
    assert app.translate("en/a.ftl", "de/a.ftl") == FLUENT[: FLUENT.index("mail =")] + (
        "mail =\n    In { -brand }: { $n ->\n"
        "        [one] A MAIL\n       *[other] { $n } MAILS\n    }\n"
        '    .title = INBOX\n    .accesskey = i\nlong =\n    a { "}" }\n    { "*" } b\n'
    )
    message = parse(app.translate("en/a.ftl", "ru/a.ftl", "ru")).body[2]
    variants = message.value.elements[-1].expression.variants
    assert [(each.key.name, each.default) for each in variants] == [
        *((name, False) for name in ("one", "few", "many")),
        ("other", True),
    ]


def test_fluent_variants_pair_only_within_like_sentences(app):
    select = "{{ $n ->\n   *[other] {}\n}}"
    english, german = select.format("mails"), select.format("Mails")
    app.write({"en.ftl": f"a = {english}\nb = You have {english}\nc = {english}\n"})
    app.write({"de.ftl": f"a = {german}\nb = {select.format('Sie haben Mails')}\nc = Post\n"})
    assert app.pairs() == [("mails", "Mails")]


def test_fluent_gains_no_form_that_the_source_had_no_use_for(app):
    source = "a = { $n ->\n   *[other] { $n } tabs\n}\n"
    assert app.write({"en.ftl": source}).translate("en.ftl", "de.ftl") == source.replace(
        "tabs", "TABS"
    )


def test_fluent_adds_attributes_and_terms_but_no_variants(app):
    app.write({"en/a.ftl": FLUENT, "de/a.ftl": "mail = Post\n"})
    result = app.translate("en/a.ftl", "de/a.ftl")
    assert "-brand = Shop\n\nmail = Post\n    .title = INBOX\n    .accesskey = i\nlong" in result
    assert not any(isinstance(entry, ast.Junk) for entry in parse(result).body)
    assert app.seen == ["Inbox", "First line\nsecond line"]


def qt(*messages, language=' language="ru"'):
    body = "".join(f"<message{message}</message>\n" for message in messages)
    return f"<!DOCTYPE TS>\n<TS{language}><context><name>C</name>\n{body}</context></TS>\n"


def test_qt_is_filled_in_place_and_marked(app):
    done = "><source>Open</source><translation>Открыть</translation>"
    draft = '><source>Save</source><translation type="unfinished">Сохр</translation>'
    gone = '><source>Old</source><translation type="vanished"/>'
    gap = '><source>It&apos;s<byte value="x7"/></source><translation type="unfinished"{}'
    plural = ' numerus="yes"><source>%n x</source><translation type="unfinished">{}</translation>'
    app.write({"a.ts": qt(done, draft, gone, gap.format("/>"), plural.format("<numerusform/>"))})
    forms = "\n    <numerusform>%n X</numerusform>" * 3 + "\n"
    filled = gap.format('>IT&apos;S<byte value="x7"/></translation>')
    assert app.translate("a.ts", "a.ts", "ru") == qt(
        done, draft, gone, filled, plural.format(forms)
    )
    assert app.pairs(tgt="ru") == [("Open", "Открыть")]
    assert app.pairs(src="ru", tgt="en") == [("Открыть", "Open")]
    app.write({"a.ts": app.read("a.ts").replace(' type="unfinished">IT', ">IT")})
    assert len(app.pairs(tgt="ru")) == 2


def test_qt_takes_the_wording_of_a_file_in_the_source_language(app):
    forms = "<numerusform>%n file</numerusform><numerusform>%n files</numerusform>"
    plural = f' numerus="yes"><source>%n file(s)</source><translation>{forms}</translation>'
    mine = "><source>Mine</source><translation>Meins</translation>"
    app.write({"a_en.ts": qt(plural, language=' language="en"'), "a_de.ts": qt(mine, language="")})
    result = app.translate("a_en.ts", "a_de.ts")
    assert app.seen == ["%n file", "%n files"]
    assert 'language="de"' in result and mine in result and "%n FILES" in result


def unit(value, state="translated"):
    return {"stringUnit": {"state": state, "value": value}}


def catalog(strings):
    whole = {"sourceLanguage": "en", "strings": strings, "version": "1.0"}
    return json.dumps(whole, indent=2, separators=(",", " : "), ensure_ascii=False)


def test_a_string_catalog_gains_a_language(app):
    def plural(**forms):
        return {"variations": {"plural": forms}}

    english = plural(one=unit("%lld file"), other=unit("%lld files"))
    fixed = {"Brand": {"shouldTranslate": False}, "Old": {"extractionState": "stale"}}
    done = {"Open": {"localizations": {"de": unit("Öffnen"), "ja": unit("開く")}}}
    strings = {"Save": {}, "Shut": {"comment": "So"}, "n": {"localizations": {"en": english}}}
    app.write({"L.xcstrings": catalog(fixed | done | strings)})
    japanese = plural(other=unit("%lld FILES", "needs_review"))
    filled = {
        "Save": {"localizations": {"ja": unit("SAVE", "needs_review")}},
        "Shut": {"comment": "So", "localizations": {"ja": unit("SHUT", "needs_review")}},
        "n": {"localizations": {"en": english, "ja": japanese}},
    }
    assert app.translate("L.xcstrings", "L.xcstrings", "ja") == catalog(fixed | done | filled)
    assert app.pairs(tgt="ja") == [("Open", "開く")]
    assert app.pairs(src="de", tgt="ja") == [("Öffnen", "開く")]
    assert app.pairs(src="de", tgt="en") == [("Öffnen", "Open")]


def test_a_string_catalog_fills_what_is_new(app):
    app.write({"L.xcstrings": catalog({"Go": {"localizations": {"de": unit("Go", "new")}}})})
    filled = {"Go": {"localizations": {"de": unit("GO", "needs_review")}}}
    assert app.translate("L.xcstrings", "L.xcstrings") == catalog(filled)


def test_a_string_catalog_written_elsewhere_collects_its_languages(app):
    app.write({"L.xcstrings": catalog({"a": {"localizations": {"en": unit("Old")}}})})
    app.translate("L.xcstrings", "out/L.xcstrings")
    app.write({"L.xcstrings": catalog({"a": {"localizations": {"en": unit("New")}}})})
    app.translate("L.xcstrings", "out/L.xcstrings", "fr")
    found = json.loads(app.translate("L.xcstrings", "out/L.xcstrings"))["strings"]["a"]
    new = unit("NEW", "needs_review")
    assert found["localizations"] == {"de": new, "en": unit("New"), "fr": new}
