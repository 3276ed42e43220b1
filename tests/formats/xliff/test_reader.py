import io

import pytest

from domainmt.formats.base import Request, Source
from domainmt.formats.xliff.reader import read_xliff
from domainmt.text.languages import MissingLanguage
from domainmt.text.pair import Pair

LEGACY = """<xliff version="1.2" xmlns="urn:oasis:names:tc:xliff:document:1.2">
<file original="app" source-language="en-US" target-language="de"><body><group>
 <trans-unit>
  <source><bpt id="1" rid="r">&lt;b></bpt>red<ept id="2" rid="r">&lt;/b></ept><x id="3"/></source>
  <target><x id="3"/><bpt id="1" rid="r">&lt;b></bpt>rot<ept id="2" rid="r">&lt;/b></ept></target>
 </trans-unit>
 <trans-unit>
  <source>A. B.</source>
  <seg-source><mrk mtype="seg" mid="1">A.</mrk> <mrk mtype="seg" mid="2">B.</mrk></seg-source>
  <target><mrk mtype="seg" mid="2">Y.</mrk> <mrk mtype="seg" mid="1">X.</mrk></target>
  <context-group><context context-type="sourcefile">cart.html</context></context-group>
 </trans-unit>
 <trans-unit><source>a</source><alt-trans><target>b</target></alt-trans></trans-unit>
 <trans-unit><source>copy</source><target state="new">copy</target></trans-unit>
 <trans-unit><source>c</source><target state="needs-review-translation">d</target></trans-unit>
 <trans-unit translate="no"><source>Acme</source><target>Acme</target></trans-unit>
</group></body></file>
<file original="help" source-language="de" target-language="en"><body>
 <trans-unit><source>Hilfe</source><target>Help</target></trans-unit>
</body></file>
<file original="app" source-language="en" target-language="fr"><body>
 <trans-unit><source>red</source><target>rouge</target></trans-unit>
</body></file></xliff>"""


def read(data, src, tgt):
    request = Request(src, tgt)
    return list(read_xliff(Source("a.xlf", lambda: io.BytesIO(data)), request)), request.skipped


def test_every_unit_is_read_or_counted():
    pairs, skipped = read(LEGACY.encode("utf-16"), "en", "de")
    assert pairs == [
        Pair("<g1>red</g1><x2/>", "<x2/><g1>rot</g1>", "app"),
        Pair("A.", "X.", "cart.html"),
        Pair("B.", "Y.", "cart.html"),
        Pair("Help", "Hilfe", "help"),
    ]
    assert skipped == {"untranslated": 2, "fuzzy": 1, "not translatable": 1, "other languages": 1}


def read_one(unit):
    """The reason for which a unit is passed over, or None."""
    pairs, skipped = read(f'<xliff srcLang="en"><file>{unit}</file></xliff>'.encode(), "en", "de")
    assert len(pairs) + skipped.total() == 1
    return next(iter(skipped), None)


@pytest.mark.parametrize(
    ("on_unit", "on_target", "reason"),
    [
        ("", "", None),
        ("", 'state="translated"', None),
        ("", 'state="translated" state-qualifier="fuzzy-match"', None),
        ("", 'state="signed-off" state-qualifier="leveraged-mt"', None),
        ('approved="yes"', 'state="needs-review-translation"', None),
        ('approved="no"', 'state="final"', None),
        ('approved="no"', "", "fuzzy"),
        ("", 'state="needs-adaptation"', "fuzzy"),
        ("", 'state="x-draft"', "fuzzy"),
        ("", 'state-qualifier="fuzzy-match"', "fuzzy"),
        ("", 'equiv-trans="no"', "fuzzy"),
        ("", 'state="translated" state-qualifier="leveraged-mt"', "machine translated"),
        ("", 'state-qualifier="mt-suggestion"', "machine translated"),
        ("", 'state="x-machine-translated"', "machine translated"),
        ("", 'state="translated" state-qualifier="rejected-inaccurate"', "rejected"),
        ("", 'state="x-rejected"', "rejected"),
    ],
)
def test_states_in_1_2(on_unit, on_target, reason):
    sides = f"<source>a</source><target {on_target}>b</target>"
    assert read_one(f"<trans-unit {on_unit}>{sides}</trans-unit>") == reason


@pytest.mark.parametrize(
    ("on_segment", "reason"),
    [
        ("", None),
        ('state="translated"', None),
        ('state="reviewed" subState="domainmt:mt"', None),
        ('state="initial"', "fuzzy"),
        ('state="translated" subState="x:draft"', "fuzzy"),
        ('state="translated" subState="x:mt"', "machine translated"),
        ('state="reviewed" subState="x:rejected"', "rejected"),
    ],
)
def test_states_in_2(on_segment, reason):
    segment = f"<segment {on_segment}><source>a</source><target>b</target></segment>"
    assert read_one(f"<unit>{segment}</unit>") == reason


@pytest.mark.parametrize(("text", "reason"), [("b", "machine translated"), ("edited", None)])
def test_a_machines_suggestion_taken_over_as_it_was(text, reason):
    sides, suggested = f"<source>a</source><target>{text}</target>", "<target>b</target>"
    alternative = f'<alt-trans origin="MT">{suggested}</alt-trans>'
    assert read_one(f"<trans-unit>{sides}{alternative}</trans-unit>") == reason
    module = 'xmlns:mtc="urn:oasis:names:tc:xliff:matches:2.0"'
    matches = f'<mtc:matches {module}><mtc:match type="mt">{suggested}</mtc:match></mtc:matches>'
    assert read_one(f"<unit>{matches}<segment>{sides}</segment></unit>") == reason


@pytest.mark.parametrize(
    ("source", "target", "reason"),
    [("a", "__key", "untranslated"), ("__init__", "__init__", None), ("__a__", "__b__", None)],
)
def test_symfonys_stand_ins(source, target, reason):
    sides = f"<source>{source}</source><target>{target}</target>"
    assert read_one(f'<trans-unit resname="key">{sides}</trans-unit>') == reason


def test_source_text_alone_includes_the_untranslated():
    pairs, _ = read(LEGACY.encode(), "en", None)
    assert [pair.src for pair in pairs[3:]] == ["a", "copy", "c", "Help", "red"]
    assert not any(pair.tgt for pair in pairs)


def test_a_missing_language_lists_those_found():
    with pytest.raises(MissingLanguage, match=r"no text in 'it'.*de, en, en-US, fr"):
        read(LEGACY.encode(), "en", "it")
    with pytest.raises(MissingLanguage, match="no unit has both 'de' and 'fr'"):
        read(LEGACY.encode(), "de", "fr")


# For each file: the target language, segments read and skipped, and a part of the last target.
SUITE = {
    "allExtensions": ("fr", 1, 2, "texte<x1/><x2/>"),
    "almostEmpty": ("fr", 0, 0, ""),
    "emptySkeletonWithHref": ("fr", 1, 0, "target"),
    "everything-core": ("fr", 2, 3, "Contenu du"),
    "nonEmptySkeletonWithoutHref": ("fr", 1, 0, "target"),
    "sample1": ("de", 1, 0, "die TAB-TASTE."),
    "sourceOnly": ("fr", 0, 1, ""),
    "testTranslateWithTarget": ("fr", 4, 2, "t5"),
    "toJoin": ("fr", 5, 0, "Phrase 5."),
    "toSegment": ("fr", 1, 3, "[  ] 6."),
    "toSegmentAndOrder": ("fr", 3, 1, "Phrase 7-t3."),
    "typeSubTypeValues": ("fr", 0, 1, ""),
    "withCDataSections": ("fr", 1, 0, "target & and <"),
    "withCommentAnnotations": ("fr", 0, 1, ""),
    "withGlossary": ("fr", 2, 0, "autre double."),
    "withMatches": ("fr", 1, 0, "Texte2"),
    "withModulesAttributesInEc": ("fr", 0, 2, ""),
    "withNotes": ("fr", 1, 0, "<x1/>Phrase 1."),
    "withNotes_complex": ("fr", 2, 0, "<x1/>Phrase 2."),
    "withReferences": ("fr", 2, 1, "Phrase 1."),
    "withReorderedCodes": ("fr", 2, 7, "<g1> text <x2/> </g1>"),
    "withTBXExtension": ("pt", 0, 1, ""),
    "withValidation": ("pt", 2, 0, "opção na application"),
    "withXmlLang": ("fr", 1, 0, "target"),
    "withXmlSpace": ("fr", 1, 0, "target"),
}


@pytest.mark.parametrize("name", SUITE)
def test_the_oasis_suite(shared_data, name):
    tgt, count, passed_over, last = SUITE[name]
    data = (shared_data / "formats" / "xliff2" / f"{name}.xlf").read_bytes()
    pairs, skipped = read(data, "en", tgt)
    assert (len(pairs), skipped.total()) == (count, passed_over)
    assert not pairs or last in pairs[-1].tgt
