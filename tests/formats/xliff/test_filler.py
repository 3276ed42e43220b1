from xml.etree.ElementTree import canonicalize

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from lxml import etree
from translate.storage.xliff import xlifffile

from domainmt.errors import InputError
from domainmt.formats.base import Request, Source
from domainmt.formats.filling import translate_file
from domainmt.formats.xliff.reader import read_xliff
from domainmt.text.segment import Translation

REVIEW = 'state="needs-review-translation" state-qualifier="mt-suggestion"'
MACHINE = 'state="translated" subState="domainmt:mt"'


def legacy(units, target=' target-language="de-DE"'):
    return (
        '<xliff version="1.2" xmlns="urn:oasis:names:tc:xliff:document:1.2">'
        f'<file original="app" source-language="en"{target}><body>{units}</body></file></xliff>'
    )


def modern(unit):
    return (
        '<xliff xmlns="urn:oasis:names:tc:xliff:document:2.0" srcLang="en" trgLang="de">'
        f'<file id="f"><unit id="1">{unit}</unit></file></xliff>'
    )


def test_only_gaps_change_in_1_2(fill):
    units = """
  <trans-unit id='1'>
    <source>a <g id="1">b</g><x id="2"/></source>{}
    <alt-trans><target>old</target></alt-trans>
  </trans-unit>
  <trans-unit id="2"><source>copy</source>{}</trans-unit>
  <trans-unit id="3"><source>OK</source><target>OK</target></trans-unit>
  <trans-unit id="4"><source>c</source><target state="new">draft</target></trans-unit>
  <group translate="no"><trans-unit id="5"><source>Acme</source></trans-unit></group>
"""
    result = fill("a.xlf", legacy(units.format("", '<target state="new">copy</target>'), ""))
    first = f'\n    <target {REVIEW}>A <g id="1">B</g><x id="2"/></target>'
    second = f"<target {REVIEW}>COPY</target>"
    assert result == legacy(units.format(first, second), ' target-language="de"')
    assert fill.counts == {"filled": 2, "kept": 2, "not translatable": 1}
    assert {segment.doc for segment in fill.seen} == {"app"}
    assert [unit.isfuzzy() for unit in xlifffile.parsestring(result.encode()).units[:2]] == [1, 1]


@pytest.mark.parametrize(
    ("target", "first"),
    [("", "A"), ("<target/>", "A"), ("<target>{}</target>", "done")],
)
def test_segmented_units_in_1_2(fill, target, first):
    marks = '<g id="1"><mrk mtype="seg" mid="1">{}</mrk></g> <mrk mtype="seg" mid="2">{}</mrk>'
    unit = f"<trans-unit><source>a b</source><seg-source>{marks.format('a', 'b')}</seg-source>"
    result = fill("a.xlf", legacy(f"{unit}{target.format(marks.format('done', ''))}</trans-unit>"))
    assert result == legacy(
        f"{unit}<target {REVIEW}>{marks.format(first, 'B')}</target></trans-unit>"
    )


def test_only_gaps_change_in_2(fill):
    unit = """
  <segment{}>
    <source xml:space="preserve">a <pc id="1">b</pc></source>{}
  </segment>
  <ignorable><source> </source></ignorable>
  <segment><source>c</source><target>d</target></segment>
""".replace("\n", "\r\n")
    target = '\r\n    <target xml:space="preserve">A <pc id="1">B</pc></target>'
    result = fill("a.xlf", modern(unit.format(' state="initial"', "")))
    assert result == modern(unit.format(f" {MACHINE}", target))


def test_a_prefix_is_followed(fill):
    start = '<x:xliff xmlns:x="urn:x" srcLang="en"{}><x:file><x:unit><x:segment{}>'
    source, end = "<x:source>a</x:source>", "</x:segment></x:unit></x:file></x:xliff>"
    expected = start.format(' trgLang="de"', f" {MACHINE}") + f"{source}<x:target>A</x:target>{end}"
    assert fill("a.xlf", start.format("", "") + source + end) == expected


def test_locked_text_is_not_shown_to_the_model(fill):
    sources = [
        'buy <mrk id="1" translate="no">Acme &amp; Co</mrk> at <sm id="2" translate="no"/>Big',
        "Old",
        'Shop<em startRef="2"/> now',
    ]
    result = fill(
        "a.xlf", modern("".join(f"<segment><source>{it}</source></segment>" for it in sources))
    )
    assert [segment.text for segment in fill.seen] == ["buy <x1/> at <x2/><x3/>", "<x1/><x2/> now"]
    assert f"<target>{sources[0].replace('buy', 'BUY').replace(' at ', ' AT ')}</target>" in result
    assert '<target>Shop<em startRef="2"/> NOW</target>' in result


def test_repairs_are_flagged_and_machine_output_is_not_learnt(fill):
    fill.answers["a"] = Translation("b", repaired=True, flags=("repaired",))
    for content, flag in [
        (modern("<segment><source>a</source></segment>"), 'subState="domainmt:mt-repaired"'),
        (legacy("<trans-unit><source>a</source></trans-unit>"), '</target><note from="domainmt">'),
    ]:
        assert flag in fill("a.xlf", content)
        request = Request("en", "de")
        assert list(read_xliff(Source.from_path(fill.target), request)) == []
        assert request.skipped == {"machine translated": 1}


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("", "<notes>{}</notes>"),
        ("<notes><note>x</note></notes>", "<notes><note>x</note>{}</notes>"),
        (
            "<my xmlns='urn:my'/><originalData/>",
            "<my xmlns='urn:my'/><notes>{}</notes><originalData/>",
        ),
    ],
)
def test_notes_in_2_lie_where_the_schema_wants_them(fill, before, after):
    fill.answers["b"] = flagged = Translation("c", flags=("numbers",))
    segments = '<segment><source>a</source></segment><segment id="s"><source>b</source></segment>'
    note = f'<note category="domainmt" appliesTo="target">{flagged.note} (segment s)</note>'
    assert f'<unit id="1">{after.format(note)}<segment ' in fill("a.xlf", modern(before + segments))


def test_a_flagged_translation_has_a_note_in_1_2(fill):
    fill.answers["a"] = flagged = Translation("b", flags=("numbers", "<&"))
    result = fill("a.xlf", legacy("<trans-unit><source>a</source></trans-unit>"))
    assert xlifffile.parsestring(result.encode()).units[0].getnotes() == flagged.note


def test_an_approved_empty_target_is_no_gap(fill):
    content = legacy('<trans-unit approved="yes"><source>a</source><target/></trans-unit>')
    assert fill("a.xlf", content) == content


def test_indentation_is_kept_only_where_the_file_says_so(fill):
    unit = "<trans-unit{}><source{}>a\n  b</source></trans-unit>"
    preserve = ' xml:space="preserve"'
    group = f"<group{preserve}>" + unit.format("", "") + unit.format(' xml:space="default"', "")
    result = fill("a.xlf", legacy(f"{unit.format('', preserve)}{group}</group>"))
    assert [segment.text for segment in fill.seen] == ["a\n  b", "a\n  b", "a b"]
    assert f"<target{preserve} {REVIEW}>A\n  B</target>" in result


def test_a_line_break_between_sentences_still_parts_them(fill):
    segments = "<segment><source>a.\n  </source></segment><segment><source>b.</source></segment>"
    assert "<target>A. </target>" in fill("a.xlf", modern(segments))


@pytest.mark.parametrize(
    ("on_group", "on_unit", "room"),
    [
        ("", 'maxwidth="20" size-unit="char"', 20),
        ('maxwidth="30" size-unit="char"', "", 30),
        ('maxwidth="30" size-unit="char"', 'maxwidth="20"', 20),
        ("", 'maxwidth="200"', None),
        ("", 'maxwidth="wide" size-unit="char"', None),
        ('xmlns:mq="MQXliff"', 'mq:maxlengthchars="12"', 12),
        ('xmlns:mq="MQXliff"', 'mq:maxlengthchars="-1"', None),
    ],
)
def test_the_room_of_a_unit_in_1_2(fill, on_group, on_unit, room):
    unit = f"<trans-unit {on_unit}><source>a</source></trans-unit>"
    fill("a.xlf", legacy(f"<group {on_group}>{unit}</group>"))
    assert fill.seen[0].max_length == room


@pytest.mark.parametrize(("stated", "rooms"), [("5,20", [5, 15]), ("5,*", [None, None])])
def test_segments_share_the_room_that_their_unit_has_left(fill, stated, rooms):
    module = 'xmlns:slr="urn:oasis:names:tc:xliff:sizerestriction:2.0"'
    content = modern(
        "<segment><source>a</source><target>done</target></segment>"
        "<ignorable><source> </source></ignorable>"
        '<segment><source>b</source></segment><segment><source>cd<ph id="1"/></source></segment>'
    )
    fill("a.xlf", content.replace("<unit", f'<unit {module} slr:sizeRestriction="{stated}"'))
    assert [segment.max_length for segment in fill.seen] == rooms  # a tag takes no room


@pytest.mark.parametrize(("spelling", "tag"), [("pt_BR", "pt-BR"), ("German", "de")])
def test_the_language_is_written_as_a_bcp_47_tag(fill, spelling, tag):
    content = legacy("<trans-unit><source>a</source></trans-unit>", "")
    assert f'target-language="{tag}"' in fill("a.xlf", content, tgt=spelling)
    content = modern("<segment><source>a</source></segment>").replace(' trgLang="de"', "")
    assert f'trgLang="{tag}"' in fill("a.xlf", content, tgt=spelling)


def test_other_languages_are_refused(fill):
    with pytest.raises(InputError, match=r"from 'en' to 'de', but the model .* 'de' to 'en'"):
        fill("a.xlf", modern("<segment><source>a</source></segment>"), src="de", tgt="en")
    assert not fill.target.exists()


PIECES = [
    "a",
    "é ",
    "&lt;g1>",
    "&lt;/g1>",
    "&lt;x2/>",
    "&amp;",
    "&#13;",
    "<ph id='>'/>",
    "<!--c-->",
]
PIECES += [
    '<sc id="1"/>',
    '<ec startRef="1"/>',
    '<sm id="2" translate="no"/>',
    '<em startRef="2"/>',
]
MARKUP = st.recursive(
    st.sampled_from(PIECES),
    lambda inner: st.builds(
        str.format,
        st.sampled_from(["{}", '<pc id="3">{}</pc>', '<mrk id="4" translate="no">{}</mrk>']),
        st.lists(inner).map("".join),
    ),
)


@pytest.mark.slow
@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(MARKUP)
def test_an_echo_reproduces_any_markup(tmp_path, markup):
    path = tmp_path / "a.xlf"
    path.write_text(modern(f"<segment><source>a{markup}</source></segment>"), "utf-8")
    counts = translate_file(
        path, path, lambda all: (Translation(it.text) for it in all), "en", "de"
    )
    target = path.read_text("utf-8").partition("<target>")[2].partition("</target>")[0]
    assert canonicalize(f"<t>{target}</t>") == canonicalize(f"<t>a{markup}</t>")
    assert counts == {"filled": 1}


def test_the_oasis_suite(fill, shared_data):
    def codes(element):
        return [(item.tag, dict(item.attrib)) for item in element.iterdescendants()]

    def words(element):
        return "".join(element.itertext()).split()

    total = 0
    for path in sorted((shared_data / "formats" / "xliff2").iterdir()):
        before = etree.parse(path).getroot()
        tgt = before.get("trgLang", "fr")
        after = etree.fromstring(fill(path.name, path.read_bytes(), tgt=tgt))
        for old, new in zip(before.iter("{*}segment"), after.iter("{*}segment"), strict=True):
            if old.find("{*}target") is None:
                source, target = new
                assert codes(source) == codes(target)
                assert words(target) == [word.upper() for word in words(source)]
                total += 1
            else:
                assert etree.tostring(new) == etree.tostring(old)
    assert total == 16
