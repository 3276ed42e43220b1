import difflib

import pytest
from translate.storage.tmx import tmxfile

from domainmt.errors import InputError
from domainmt.formats.base import Request, Source
from domainmt.formats.tmx.reader import read_tmx
from domainmt.text.segment import Translation

MARKS = 'creationtool="domainmt" creationid="MT!"'
PROP = '<prop type="x-domainmt">machine</prop>'


def memory(seg):
    return f'<tmx><body><tu><tuv xml:lang="en"><seg>{seg}</seg></tuv></tu></body></tmx>'


def last_segment(text):
    return text[text.rindex("<seg>") + 5 : text.rindex("</seg>")]


def test_only_gaps_change(fill):
    template = """<?xml version='1.0' encoding="US-ASCII"?>
<!DOCTYPE tmx SYSTEM "tmx14.dtd">
<tmx version = '1.4'><header srclang="en-US"/><body>
 <!-- <tu> -->
 <tu><tuv xml:lang="en-US"><seg>&#x61;</seg></tuv><tuv xml:lang="de-DE"><seg>b</seg></tuv></tu>
 <tu>
  <prop type="x-document">manual</prop>
  <tuv xml:lang="en-US"><seg>caf&#233; <ph x='1'>&lt;br></ph><![CDATA[<&]]></seg></tuv>{}
 </tu>
 <tu><tuv lang="EN"><seg>no</seg></tuv><tuv lang="DE"{}>{}</tuv></tu>
 <tu><tuv xml:lang="fr"><seg>oui</seg></tuv></tu>
</body></tmx>
<?done?>"""
    seg = "<seg>CAF&#201; <ph x='1'>&lt;br></ph>&lt;&amp;</seg>"
    added = f'\n  <tuv xml:lang="de-DE" {MARKS}>{PROP}{seg}</tuv>'
    result = fill("a.tmx", template.format("", "", "<seg />"))
    assert result == template.format(added, f" {MARKS}", f"{PROP}<seg>NO</seg>")
    assert fill.counts == {"filled": 2, "kept": 1, "no source text": 1}
    assert fill.seen[0].doc == "manual"

    request = Request("en", "de")
    assert [pair.tgt for pair in read_tmx(Source.from_path(fill.target), request)] == ["b"]
    assert request.skipped["machine translated"] == 2


def test_a_flagged_translation_has_a_note_before_its_text(fill):
    fill.answers["a b"] = flagged = Translation("c", flags=("numbers",))
    inside = f"{PROP}<note>{flagged.note}</note><seg>c</seg></tuv>"
    lacking = memory("\n  a\n  b\n")
    assert inside in fill("a.tmx", lacking)
    assert inside in fill("a.tmx", lacking.replace("</tu>", '<tuv lang="de"><seg/></tuv></tu>'))


def test_the_editor_of_an_empty_variant_is_not_given_its_machine_text(fill):
    empty = '<tuv xml:lang="de" changeid="anna"><seg/></tuv></tu>'
    assert 'changeid="MT!"' in fill("a.tmx", memory("a").replace("</tu>", empty))
    assert list(read_tmx(Source.from_path(fill.target), Request("en", "de"))) == []


@pytest.mark.parametrize(("spelling", "tag"), [("pt_BR", "pt-BR"), ("German", "de")])
def test_the_language_is_written_as_a_bcp_47_tag(fill, spelling, tag):
    assert f'<tuv xml:lang="{tag}" {MARKS}>' in fill("a.tmx", memory("a"), tgt=spelling)


def test_codes_follow_their_tags(fill):
    bold = '<bpt i="1">{\\b </bpt>', '<ept i="1">}</ept>'
    fill.answers["<g1>red</g1> <g2>car</g2>"] = "<g2>auto</g2> <g1>rot</g1>"
    result = fill("a.tmx", memory(f"{bold[0]}red{bold[1]} <hi>car</hi>"))
    assert last_segment(result) == f"<hi>auto</hi> {bold[0]}rot{bold[1]}"


def test_text_that_looks_like_a_tag_stays_text(fill):
    result = fill("a.tmx", memory("&lt;x1/> <ph>b</ph> &lt;g2>c&lt;/g2>"))
    assert fill.seen[0].text == "<x1/> <x3/> <g2>c</g2>"
    assert last_segment(result) == "&lt;x1/&gt; <ph>b</ph> &lt;g2&gt;C&lt;/g2&gt;"


def test_overlapping_pairs_still_open_before_they_close(fill):
    seg = '<bpt i="1"/>a<bpt i="2"/>b<ept i="1"/>c<ept i="2"/>'
    fill.answers["<x1/>a<g2>b<x3/>c</g2>"] = "<x3/>a<g2>b<x1/>c</g2>"
    assert last_segment(fill("a.tmx", memory(seg))) == seg
    assert fill.counts["repaired"] == 1


def test_a_match_with_other_codes_is_repaired(fill):
    fill.answers["<g1>a</g1>"] = Translation("b</g1>", from_memory=True)
    result = fill("a.tmx", memory("<hi>a</hi>"))
    assert last_segment(result) == "b<hi></hi>"
    assert "machine-repaired" in result


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (memory("a").replace('"en"', '"fr"'), "no text in 'en'.*found: fr"),
        (memory("a")[:-8], "cut short"),
        ("", "empty"),
        ("<html/>", "root element is <html>"),
        ('<!DOCTYPE tmx [<!ENTITY e SYSTEM "e.txt">]>' + memory("&e;"), "never read"),
        ('<!DOCTYPE tmx SYSTEM "tmx.dtd">' + memory("&nbsp;"), "never read"),
        ('<!DOCTYPE tmx [<!ENTITY e "<ph/>">]>' + memory("&e;"), "entities hold markup"),
        (memory("<hi>" * 200), "nested deeper"),
    ],
)
def test_refusals(fill, content, message):
    with pytest.raises(InputError, match=message):
        fill("a.tmx", content)


def test_the_compliance_kit_only_gains_variants(fill, shared_data):
    for path in sorted((shared_data / "formats" / "tmx").iterdir()):
        before = path.read_bytes()
        after = fill(path.name, before, tgt="it")
        codec = "utf-16" if before[0] >= 0xFE else "utf-8"
        lines = (data.decode(codec).split("\n") for data in (before, after))
        changes = difflib.SequenceMatcher(None, *lines, autojunk=False).get_opcodes()
        assert {change[0] for change in changes} == {"equal", "insert"}, path.name
        assert after[:4] == before[:4]
        units = tmxfile.parsestring(after).units
        assert all(unit.gettarget("it") for unit in units)
        assert fill.counts == {"filled": len(units)}
