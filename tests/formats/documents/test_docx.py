import io
import zipfile

import docx
import pytest
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls

from domainmt.errors import InputError
from domainmt.formats.documents import docx as ours


def run(text, properties="", tag="t"):
    return f'<w:r><w:rPr>{properties}</w:rPr><w:{tag} xml:space="preserve">{text}</w:{tag}></w:r>'


def field(instruction, result):
    begin, middle, end = (
        f'<w:r><w:fldChar w:fldCharType="{part}"/></w:r>' for part in ("begin", "separate", "end")
    )
    return begin + run(instruction, tag="instrText") + middle + run(result) + end


def saved(*paragraphs, document=None):
    document = document or docx.Document()
    for inside in paragraphs:
        document.element.body.insert(-1, parse_xml(f"<w:p {nsdecls('w', 'wp')}>{inside}</w:p>"))
    document.save(stream := io.BytesIO())
    return stream.getvalue()


def members(data):
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def zipped(parts):
    with zipfile.ZipFile(stream := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in parts.items():
            archive.writestr(name, data)
    return stream.getvalue()


@pytest.fixture
def translated(fill):
    return lambda data: docx.Document(io.BytesIO(fill("a.docx", data)))


def test_formats_and_links_follow_their_words(fill, translated):
    fill.answers["See the <g1>red</g1> <g2>car</g2> today"] = "<g2>Auto</g2> & <g1>rot</g1> <b>"
    split = run("Se") + "<w:proofErr/>" + run("e the ", '<w:lang w:val="en-GB"/>')
    link = f'<w:hyperlink w:anchor="x">{run("car")}</w:hyperlink>'
    [paragraph] = translated(saved(split + run("red ", "<w:b/>") + link + run(" today"))).paragraphs
    assert [(it.text, it.fragment) for it in paragraph.hyperlinks] == [("Auto", "x")]
    assert [(it.text, it.bold) for it in paragraph.runs] == [
        (" & ", None),
        ("rot", True),
        (" <b>", None),
    ]


def test_fields_and_hidden_and_deleted_text_stay(fill, translated):
    inside = (
        run("see ") + field("HYPERLINK x", "this") + run(" on ") + field("REF y", "that")
        + run(" hidden", "<w:vanish/>") + f"<w:del>{run('old', tag='delText')}</w:del>"
        + f"<w:ins>{run(' new')}</w:ins>"
    )  # fmt: skip
    body = translated(saved(inside)).element.body
    assert "|".join(body.xpath(".//w:r/*/text() | .//@w:fldCharType")) == (
        "SEE |begin|HYPERLINK x|separate|THIS|end| ON |begin|REF y|separate|that|end|"
        " hidden|old| NEW"
    )
    assert body.xpath(".//w:ins//text()") == [" NEW"]


def test_code_styles_stay(translated):
    document = docx.Document()
    document.add_paragraph("make all", document.styles.add_style("Source Code", 1))
    document.add_paragraph("ask ").add_run("Acme", document.styles.add_style("Do Not Translate", 2))
    assert [it.text for it in translated(saved(document=document)).paragraphs] == [
        "make all",
        "ASK Acme",
    ]


def test_tables_headers_text_boxes_and_pictures(fill):
    document = docx.Document()
    document.add_table(1, 1).cell(0, 0).text = "cell\tnext"
    document.sections[0].header.paragraphs[0].text = "head"
    document.add_comment(document.add_paragraph("note").runs, "remark")
    box = f'<wp:docPr name="n" descr="cat"/><w:txbxContent><w:p>{run("box")}</w:p></w:txbxContent>'
    before = saved(
        f"{run('a ')}<w:r><w:drawing>{box}</w:drawing></w:r>{run(' b')}", document=document
    )
    after = fill("a.docx", before)
    result = docx.Document(io.BytesIO(after))
    assert result.tables[0].cell(0, 0).text == "CELL\tNEXT"
    assert result.sections[0].header.paragraphs[0].text == "HEAD"
    assert result.element.xpath("//w:txbxContent//text() | //wp:docPr/@*") == ["n", "CAT", "BOX"]
    assert result.styles.element.xpath("//w:docDefaults//w:lang/@w:val") == ["de-DE"]
    old, new = members(before), members(after)
    assert list(old) == list(new)
    changed = {name for name in old if old[name] != new[name]}
    assert changed == {"word/document.xml", "word/header1.xml", "word/styles.xml"}


def test_the_same_input_gives_the_same_bytes_and_no_change_gives_the_same_parts(fill):
    data = saved(run("one"))
    assert fill("a.docx", data) == fill("a.docx", data)
    fill.answers["one"] = "one"
    assert members(fill("a.docx", data)) == members(data)


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"",
        lambda data: data[: len(data) // 2],
        lambda data: zipped({"a.txt": b"one"}),
        lambda data: zipped(members(data) | {"word/document.xml": b"<a><b></a>"}),
        lambda data: zipped(
            members(data) | {"word/document.xml": b'<!DOCTYPE a [<!ENTITY b "c">]><a/>'}
        ),
    ],
)
def test_a_damaged_file_is_refused(fill, damage):
    with pytest.raises(InputError, match="not a sound Word document"):
        fill("a.docx", damage(saved(run("one"))))
    assert not fill.target.exists()


def test_an_archive_that_unpacks_too_far_is_refused(fill, monkeypatch):
    monkeypatch.setattr("domainmt.formats.limits.FREE_UNPACKED", 2**20)
    with pytest.raises(InputError, match="times its size"):
        fill("a.docx", zipped({"word/media/a.png": bytes(2**22)}))
    monkeypatch.setattr(ours, "MAX_XML", 10_000)
    with pytest.raises(InputError, match="limit of 10,000 bytes"):
        fill("a.docx", saved(run("one")))
