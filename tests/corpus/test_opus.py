import gzip
import shutil
import zipfile
from pathlib import Path

import opustools
import pytest

from domainmt.corpus.reading import Tally, read_corpus
from domainmt.errors import InputError
from domainmt.text.pair import Pair
from tests.mirrors import write_opus

DOCUMENTS = {
    "de": {"a": ["Eins &amp; zwei.", "Drei.", "Vier."], "b": ["Fünf."]},
    "en": {"a": ["One &amp; two.", "Three, four.", "Extra."], "b": ["Five."]},
}
LINKS = {"a": ["1;1", "2 3;2", ";3"], "b": ["1;1"], "lost": ["1;1"]}
PAIRS = [
    Pair("One & two.", "Eins & zwei.", "opus:Tiny#en/a.xml", "Tiny"),
    Pair("Three, four.", "Drei. Vier.", "opus:Tiny#en/a.xml", "Tiny"),
    Pair("Five.", "Fünf.", "opus:Tiny#en/b.xml", "Tiny"),
]


@pytest.fixture
def mirror(tmp_path, monkeypatch):
    release = tmp_path / "opus/Tiny/v1"
    (release / "raw").mkdir(parents=True)
    (release / "xml").mkdir()
    for language, documents in DOCUMENTS.items():
        with zipfile.ZipFile(release / f"raw/{language}.zip", "w") as archive:
            for name, texts in documents.items():
                body = "".join(f'<s id="{n}">\n{text}\n</s>\n' for n, text in enumerate(texts, 1))
                archive.writestr(f"Tiny/raw/{language}/{name}.xml", f"<text>\n{body}</text>\n")
    groups = "".join(
        f'<linkGrp fromDoc="de/{name}.xml.gz" toDoc="en/{name}.xml.gz">\n'
        + "".join(f'<link xtargets="{link}"/>\n' for link in links)
        + "</linkGrp>\n"
        for name, links in LINKS.items()
    )
    alignment = f"<cesAlign>\n{groups}</cesAlign>\n"
    (release / "xml/de-en.xml.gz").write_bytes(gzip.compress(alignment.encode()))
    monkeypatch.setenv("OPUS_ROOT", str(tmp_path / "opus"))
    return release


@pytest.fixture
def server(mirror, tmp_path, monkeypatch):
    """Files for a stand-in of OpusTools' downloader to hand out."""
    files = sorted(mirror.glob("*/*"), reverse=True)
    languages = [f"{file.name.partition('.')[0]}-".split("-") for file in files]
    listed = [
        {"source": own[0], "target": own[1], "url": file}
        for own, file in zip(languages, files, strict=True)
    ]

    def download(getter, found, size):
        for file in (entry["url"] for entry in found if entry["url"] in files):
            shutil.copy(file, Path(getter.download_dir, f"Tiny_v1_{file.parent.name}_{file.name}"))

    monkeypatch.delenv("OPUS_ROOT")
    monkeypatch.setenv("DOMAINMT_CACHE", str(tmp_path / "cache" / "domainmt"))
    monkeypatch.setattr(opustools.OpusGet, "get_response", lambda getter, url: {"corpora": listed})
    monkeypatch.setattr(opustools.OpusGet, "download", download)
    return files


def test_pairs_come_with_their_documents(mirror, capsys):
    tally = Tally()
    assert list(read_corpus(["opus:Tiny@v1"], "en", "de", tally)) == PAIRS
    assert tally.as_dict()["skipped"] == {"document missing": 1, "unaligned": 1}
    assert capsys.readouterr().out == ""


def test_the_other_direction(mirror):
    first = next(read_corpus([Path("opus:Tiny@v1")], "deu", "en-GB"))
    assert first == Pair("Eins & zwei.", "One & two.", "opus:Tiny#de/a.xml", "Tiny")


def test_a_download_is_kept(server):
    assert list(read_corpus(["opus:Tiny@v1"], "en", "de")) == PAIRS
    server.clear()
    assert list(read_corpus(["opus:Tiny@v1"], "en", "de")) == PAIRS


@pytest.fixture
def spellings(mirror):
    """As in OpenOffice, an alignment names `fr`, and the only text is `fr_CA`."""
    for other in ("pt", "pt_br", "zh_CN", "zh_tw", "fr_CA"):
        write_opus(mirror.parent / other, "Tiny", "v1", [Pair("One.", other, "a")], "en_GB", other)
        shutil.copytree(mirror.parent / other / "Tiny/v1", mirror, dirs_exist_ok=True)
    shutil.copy(mirror / "xml/de-en.xml.gz", mirror / "xml/en-fr.xml.gz")


@pytest.mark.parametrize("place", ["mirror", "server"])
def test_languages_are_found_in_the_corpuss_own_spelling(spellings, place, request):
    request.getfixturevalue(place)
    wanted = {"pt": "pt", "pt-BR": "pt_br", "zh": "zh_CN", "zh-Hant": "zh_tw", "French": "fr_CA"}
    assert {tgt: next(read_corpus(["opus:Tiny@v1"], "en", tgt)).tgt for tgt in wanted} == wanted
    with pytest.raises(InputError, match="no alignment of 'de' with 'pt'"):
        next(read_corpus(["opus:Tiny@v1"], "de", "pt"))


def test_a_partial_download_is_not_kept(server, tmp_path):
    server.pop()
    with pytest.raises(InputError, match="cannot be fetched"):
        list(read_corpus(["opus:Tiny@v1"], "en", "de"))
    assert not list((tmp_path / "cache/domainmt/opus").iterdir())


@pytest.mark.parametrize(
    ("name", "tgt", "message"),
    [
        ("opus:Tiny@v1", "fr", "languages found: de, en"),
        ("opus:Tiny@v2", "de", "it is not in"),
        ("opus:Tiny@v1", None, "Give a target language"),
        ("opus:", "de", "opus:NAME"),
    ],
)
def test_faults_are_named(mirror, name, tgt, message):
    with pytest.raises(InputError, match=message):
        list(read_corpus([name], "en", tgt))
