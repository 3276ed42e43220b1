import io
import struct

import pytest
from translate.lang.data import languages
from translate.storage.pypo import pofile
from translate.tools.pocompile import POCompile

from domainmt.errors import InputError
from domainmt.formats.base import Request, Source
from domainmt.formats.po.plurals import counts_by_form, plural_forms
from domainmt.formats.po.reader import read_mo, read_po
from domainmt.text.languages import MissingLanguage
from domainmt.text.pair import Pair


def header(language="de_DE", charset="UTF-8", more=""):
    fields = rf"Language: {language}\nContent-Type: text/plain; charset={charset}\n{more}"
    return f'msgid ""\nmsgstr "{fields}"\n\n'


CATALOG = (
    header()
    + r"""#: shop/cart.py:12 shop/pay.py:3
msgid "Say \"hi\"\n"
"twice"
msgstr ""
"Grüße \"hi\"\n"
"zweimal"

msgid "%d cat"
msgid_plural "%d cats"
msgstr[0] "%d Katze"
msgstr[1] "%d Katzen"
#, c-format, fuzzy
msgid "Draft"
msgstr "Entwurf"

msgid "New"
msgstr ""

#~ msgid "Old"
#~ msgstr ""
#~ "Alt"

#~ msgid "Older"
#~ msgstr "Älter"

msgctxt "month"
msgid "May"
msgstr "Mai"
"""
)
PAIRS = [
    Pair('Say "hi"\ntwice', 'Grüße "hi"\nzweimal', "shop/cart.py"),
    Pair("%d cat", "%d Katze"),
    Pair("%d cats", "%d Katzen"),
    Pair("May", "Mai", "month"),
]


def read(content, src="en", tgt="de", name="shop.po", skipped=None):
    data = content.encode() if isinstance(content, str) else content
    request = Request(src, tgt)
    reader = read_mo if name.endswith(".mo") else read_po
    pairs = list(reader(Source(name, lambda: io.BytesIO(data)), request))
    assert skipped is None or request.skipped == skipped
    return pairs


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_catalog_however_it_is_saved(encoding, ending):
    text = CATALOG.replace("UTF-8", "CP1252") if encoding == "cp1252" else CATALOG
    data = text.replace("\n", ending).encode(encoding)
    assert read(data, skipped={"fuzzy": 1, "untranslated": 1, "obsolete": 2}) == PAIRS


@pytest.mark.parametrize("saved_as", ["koi8-r", "utf-8", "utf-16"])
def test_a_declared_charset_holds_unless_the_bytes_say_otherwise(saved_as):
    text = header("ru", "KOI8-R") + 'msgid "Yes"\nmsgstr "Да"\n'
    assert read(text.encode(saved_as), tgt="ru") == [Pair("Yes", "Да")]


def test_numeric_escapes_are_bytes():
    assert read(r'msgid "a\x41"' + "\n" + r'msgstr "\303\244\\n"') == [Pair("aA", "ä\\n")]


def test_directions():
    assert read(CATALOG, "deu", "EN_us")[-1] == Pair("Mai", "May", "month")
    assert [pair.src for pair in read(CATALOG, "en", None)][3:] == ["Draft", "New", "May"]
    assert read(CATALOG, "de", None)[-1] == Pair("Mai", "", "month")
    french = header(more=r"X-Source-Language: fr\n") + 'msgid "oui"\nmsgstr "ja"'
    assert read(french, "fr", "de") == [Pair("oui", "ja")]


def test_a_missing_language_lists_those_found():
    with pytest.raises(MissingLanguage, match=r"no text in 'fr'.*de_DE, en"):
        read(CATALOG, tgt="fr")
    with pytest.raises(MissingLanguage, match="no text in 'de'"):
        read(CATALOG.replace("de_DE", "en"))
    for name in ("locale/fr.po", "fr/LC_MESSAGES/shop.po"):
        with pytest.raises(MissingLanguage, match=r"no text in 'de'.*en, fr"):
            read('msgid "yes"\nmsgstr "oui"', name=name)


@pytest.mark.parametrize(
    ("language", "sources"),
    [("ja", ["cats"]), ("pl", ["cat", "cats", "cats"]), ("ar", ["cats", "cat", *["cats"] * 4])],
)
def test_each_plural_form_gets_its_source(language, sources):
    forms = "".join(f'msgstr[{form}] "x"\n' for form in range(len(sources)))
    text = header(language, more=f"Plural-Forms: {plural_forms(language)}")
    pairs = read(f'{text}msgid "cat"\nmsgid_plural "cats"\n{forms}', tgt=language)
    assert [pair.src for pair in pairs] == sources


@pytest.mark.parametrize("code", ["ar", "cs", "de", "fr", "ga", "ja", "lt", "pl", "pt_BR", "ru"])
def test_plural_rules_agree_with_translate_toolkit(code):
    _, count, rule = languages[code]
    assert counts_by_form(plural_forms(code)) == counts_by_form(f"nplurals={count}; plural={rule}")


def test_contexts_that_extend_another_share_its_document():
    contexts = ["code:A1", "code:A10", "code:A19", "code:A2", "code:A20"]
    text = "".join(f'msgctxt "{context}"\nmsgid "a"\nmsgstr "b"\n' for context in contexts)
    assert [pair.doc for pair in read(text)] == ["code:A1"] * 3 + ["code:A2"] * 2


def test_a_default_comment_holds_the_source_text():
    text = '#. Default: ""\n#. "Say \\"hi\\""\n#. " now"\n#. A hint\nmsgid "label_hi"\nmsgstr "b"'
    assert read(text) == [Pair('Say "hi" now', "b")]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('msgid "a"\nmsgstr "say "b""', "line 2: .* is not PO syntax"),
        ('msgid "a"\n\nmsgid "b"\nmsgstr ""', "line 3: .* is out of place"),
        ('msgid "a"\nmsgstr "b"\n\nmsgid "c"\n', "line 4: the last entry has no msgstr"),
        ('msgid "' + "a" * 1_000_001 + '"', "line 1: a segment has 1,000,001 characters"),
    ],
    ids=range(4),
)
def test_faults_are_named(text, message):
    with pytest.raises(InputError, match=message):
        read(text)


def compiled():
    return POCompile.convertstore(pofile.parsestring(CATALOG.encode()))


def test_a_compiled_catalog_in_either_byte_order():
    little = compiled()
    words = 7 + 4 * struct.unpack_from("<I", little, 8)[0]
    big = struct.pack(f">{words}I", *struct.unpack_from(f"<{words}I", little)) + little[4 * words :]
    for data in (little, big):
        assert read(data, name="shop.mo") == [*PAIRS[1:3], PAIRS[0]._replace(doc=None), PAIRS[3]]


def test_a_damaged_compiled_catalog_is_refused():
    with pytest.raises(InputError, match="cut short"):
        read(compiled()[:-9], name="shop.mo")
    with pytest.raises(InputError, match="not a compiled"):
        read(CATALOG, name="shop.mo")


@pytest.mark.parametrize(
    ("above", "text", "reason"),
    [
        ("#,fuzzy\n", "b", "fuzzy"),
        ('#, c-format\n#, no-wrap , fuzzy \n#| msgid "c"\n', "b", "fuzzy"),
        ("# Machine translation by domainmt\n#, fuzzy\n", "b", "fuzzy"),
        ("", " ", "untranslated"),
    ],
)
def test_only_accepted_entries_are_read(above, text, reason):
    assert read(f'{above}msgid "a"\nmsgstr "{text}"\n', skipped={reason: 1}) == []
