import io

import pytest

from domainmt.errors import InputError
from domainmt.formats.base import Request, Source
from domainmt.formats.tmx.reader import read_tmx
from domainmt.text.languages import MissingLanguage
from domainmt.text.pair import Pair


def unit(extra="", **segments):
    variants = (f'<tuv xml:lang="{key}"><seg>{text}</seg></tuv>' for key, text in segments.items())
    return f"<tu>{extra}{''.join(variants)}</tu>\n"


def memory(*units):
    return f'<tmx version="1.4"><header srclang="en"/><body>\n{"".join(units)}</body></tmx>'


def read(content, src="en", tgt="de", skipped=None, encoding=None):
    data = content.encode() if isinstance(content, str) else content
    request = Request(src, tgt)
    pairs = list(read_tmx(Source("a.tmx", lambda: io.BytesIO(data), encoding), request))
    assert skipped is None or request.skipped == skipped
    return pairs


def test_every_unit_is_read_or_counted():
    text = memory(
        unit(fr="oui", DE_at="ja", eng="yes"),
        unit(en="no"),
        unit(en="maybe", de=""),
        unit(en="", de="leer"),
        unit(fr="non", de="nein"),
    )
    skipped = {"untranslated": 2, "empty": 1, "other languages": 1}
    assert read(text, skipped=skipped) == [Pair("yes", "ja")]
    assert read(text, "de", "fr") == [Pair("ja", "oui"), Pair("nein", "non")]
    assert read(text, tgt=None) == [Pair("yes", ""), Pair("no", ""), Pair("maybe", "")]
    with pytest.raises(MissingLanguage, match=r"no text in 'it'.*DE_at, de, en, eng, fr"):
        read(text, tgt="it")


@pytest.mark.parametrize("declared", ["UTF-8", "UTF-16", "windows-1252", "ISO-8859-1", "ascii"])
@pytest.mark.parametrize("saved", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "cp1252"])
def test_the_bytes_outrank_the_declaration(declared, saved):
    text = f'<?xml version="1.0" encoding="{declared}"?>' + memory(unit(en="5 €", de="Grüße"))
    named = None
    if saved == "cp1252" and declared in ("UTF-8", "UTF-16", "ascii"):
        with pytest.raises(InputError, match=r"line 2: .*--encoding"):
            read(text.encode(saved))
        named = "windows-1252"
    assert read(text.encode(saved), encoding=named) == [Pair("5 €", "Grüße")]


@pytest.mark.parametrize(
    ("on_unit", "props", "on_variant", "reason"),
    [
        ("", {}, 'creationid="MT!"', "machine translated"),
        ('creationid="MT!"', {}, "", "machine translated"),
        ('tuid="1" creationid="anna" changeid="MT!"', {}, "", "machine translated"),
        ('creationid="DeepL" changeid="DeepL"', {}, "", "machine translated"),
        ('changeid="anna"', {}, 'creationtool="domainmt"', "machine translated"),
        ("", {"x-domainmt": "machine"}, "", "machine translated"),
        ("", {"x-Origin": "MachineTranslation"}, "", "machine translated"),
        ("", {"x-ConfirmationLevel": "RejectedSignOff"}, "", "rejected"),
        ("", {"x-Origin": "TM", "x-ConfirmationLevel": "Draft"}, "", "fuzzy"),
        ("", {"x-Origin": "Alignment", "x-ConfirmationLevel": "Draft"}, "", None),
        ("", {"x-Origin": "MT", "x-ConfirmationLevel": "ApprovedTranslation"}, "", None),
        ('creationid="MT!" changeid="anna"', {}, "", None),
        ('creationid="MT!"', {}, 'changeid="anna"', None),
        ("", {"x-domainmt": "machine"}, 'creationtool="domainmt" changeid="anna"', None),
        ('creationid="mtaylor" creationtool="Google Translator Toolkit"', {}, "", None),
    ],
)
def test_only_accepted_translations_are_read(on_unit, props, on_variant, reason):
    extra = "".join(f'<prop type="{kind}">{value}</prop>' for kind, value in props.items())
    marked = unit(extra, en="a", de="b").replace("<tu>", f"<tu {on_unit}>")
    text = memory(marked.replace('"de"', f'"de" {on_variant}'))
    skipped = {reason: 1} if reason else {}
    assert read(text, skipped=skipped) == ([] if reason else [Pair("a", "b")])
    assert not reason or read(text, "de", "en", skipped) == []
    assert read(text, tgt=None) == [Pair("a", "")]


def test_indented_text_is_running_text():
    text = memory(
        unit(en="\n  Enter the\n  <hi>code</hi>\n  now.\n ", ja="コードを\n  入力。"),
        unit(en="One line.\nAnother.", ja="一。\n二。"),
        unit(en="a\n b", ja="c\n d").replace("<seg>", '<seg xml:space="preserve">', 1),
    )
    assert read(text, tgt="ja") == [
        Pair("Enter the <g1>code</g1> now.", "コードを入力。"),
        Pair("One line.\nAnother.", "一。\n二。"),
        Pair("a\n b", "c d"),
    ]


def test_a_declared_legacy_encoding():
    text = '<?xml version="1.0" encoding="Shift_JIS"?>' + memory(unit(en="table", ja="表示"))
    assert read(text.encode("shift_jis"), tgt="ja") == [Pair("table", "表示")]


def test_old_and_namespaced_files():
    text = memory(unit('<note xml:lang="de">a note</note>', en="a<ut>{\\b}</ut>", de="b"))
    for variant in (text.replace("xml:lang", "lang"), text.replace("<tmx", '<tmx xmlns="urn:x"')):
        assert read(variant) == [Pair("a<x1/>", "b")]


def test_documents_and_labels_come_from_properties():
    crawled = unit(en="a", de="b")
    for url in ("http://de.test/1", "http://en.test/1"):
        start, _, end = crawled.rpartition('"><seg>')
        crawled = f'{start}"><prop type="source-document">{url}</prop><seg>{end}'
    props = '<prop type="Txt::Doc. No.">31999</prop><prop type="x-domain">law</prop>'
    assert read(memory(crawled, unit(props, en="c", de="d"))) == [
        Pair("a", "b", "http://en.test/1"),
        Pair("c", "d", "31999", "law"),
    ]


def test_codes_without_ids_are_matched_by_content_and_then_by_order():
    en, de = "<ph>%1</ph><ph>%2</ph><ph>en.png</ph>", "<ph>de.png</ph><ph>%2</ph><ph>%1</ph><ut/>"
    assert read(memory(unit(en=en, de=de))) == [Pair("<x1/><x2/><x3/>", "<x3/><x2/><x1/><x4/>")]


def test_units_come_out_before_the_file_is_read():
    stream = io.BytesIO(memory(*(unit(en=f"a{n}", de="ä") for n in range(20_000))).encode())
    opened = []
    source = Source("a.tmx", lambda: opened.append(io.BytesIO(stream.getvalue())) or opened[-1])
    pairs = read_tmx(source, Request("en", "de"))
    assert next(pairs).src == "a0"
    assert opened[-1].tell() < 100_000
    assert [pair.src for pair in pairs] == [f"a{n}" for n in range(1, 20_000)]


def test_nothing_outside_the_file_is_read(tmp_path):
    (outside := tmp_path / "outside.dtd").write_text('<!ENTITY e "outside">')
    text = memory(unit(en="&e;", de="b"))
    for doctype in (f'SYSTEM "{outside}"', f'[<!ENTITY e SYSTEM "{outside}">]'):
        with pytest.raises(InputError, match=r"line 2: .*external entities are never read"):
            read(f"<!DOCTYPE tmx {doctype}>{text}")
    assert read(f'<!DOCTYPE tmx [<!ENTITY e "inside">]>{text}') == [Pair("inside", "b")]


LAUGHS = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(9))
FAULTS = {
    "line 3: byte 0xE4 is not UTF-8": memory(unit(en="äöü"), unit(en="$"))
    .encode()
    .replace(b"$", b"\xe4"),
    "line 2: .*Write & as &amp;": memory(unit(en="a & b")),
    "line 2: .*mismatched tag": memory(unit(en="<hi>")),
    "cut short": memory(unit(en="a", de="b"))[:-9],
    "root element is <xliff>": "<xliff/>",
    "nested deeper": memory(unit(en="<hi>" * 200 + "a" + "</hi>" * 200, de="b")),
    "nested deeper than": memory("<a>" * 100_000),
    "1,000,001 characters": memory(unit(en="a" * 1_000_001, de="b")),
    "a unit is longer": memory("<tu><tuv><seg>" + "a" * 11_000_000),
    "amplification": f'<!DOCTYPE tmx [<!ENTITY e0 "{"a" * 99}">{LAUGHS}]>'
    + memory(unit(en="&e9;")),
}


@pytest.mark.parametrize("message", FAULTS)
def test_faults_are_named(message):
    with pytest.raises(InputError, match=message):
        read(FAULTS[message])


# For each file: the languages, the number of pairs, and a part of each side of the last one.
KIT = {
    "1A": ("en", "fr", 2, "with [  \t\t]", "avec [  \t\t]"),
    "1B": ("en", "fr", 1, "Text of", "Texte du"),
    "1C": ("en", "ja", 3, "US English", "Japanese"),
    **{f"1{case}": ("en-US", "en-GB", 3, "“=U+201C, –=", "¤=U+00A4") for case in "DEFGH"},
    "1I": ("en", "ja", 1, "[    ]", "[\u3000\u3000]"),
    "1J": ("en-GB", "en-US", 2, "UK English", "US English"),
    "1J_many": ("en-US", "en-GB", 2, "Second entry in US", "Second entry in UK"),
    "1K": ("de", "en", 1, "German", "UK English"),
    "1L": ("en", "fr", 1, "Text of the segment", "Texte du segment"),
    **{f"2{case}": ("en", "fr", 7, "with <g1>a part", "avec <g1>une portion") for case in "AB"},
    "2C": ("en", "fr", 1, "<x1/><g2>Click <x3/> to <g4>", "<x1/><g2>Cliquez <x3/> pour <g4>"),
}


@pytest.mark.parametrize("case", KIT)
def test_the_compliance_kit(shared_data, case):
    src, tgt, count, source, target = KIT[case]
    pairs = read((shared_data / "formats" / "tmx" / f"ImportTest{case}.tmx").read_bytes(), src, tgt)
    assert len(pairs) == count
    assert source in pairs[-1].src
    assert target in pairs[-1].tgt


def test_html_and_rtf_codes_read_alike(shared_data):
    folder = shared_data / "formats" / "tmx"
    html, rtf = (read((folder / f"ImportTest2{it}.tmx").read_bytes(), tgt="fr") for it in "AB")
    assert html[:6] == rtf[:6]
    assert "<g1>black</g1> <g2>cat</g2>" in html[0].src
    assert "<g2>chat</g2> <g1>noir</g1>" in html[0].tgt
