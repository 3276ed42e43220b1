import pytest

from tests.servers import Shouting, running

TARGETS = ("de", "fr", "pt_BR", "zh-Hant")


@pytest.fixture(scope="module")
def several():
    with running([Shouting(t).deployed(str(n)) for n, t in enumerate(TARGETS, 1)]) as server:
        yield server


def versions(server, tgt):
    """Of the models that the three APIs choose."""
    own = server.post(text="hello", tgt=tgt)
    deepl = server.post("/v2/translate", text=["hello"], target_lang=tgt)
    libre = server.post("/libretranslate/translate", q="hello", source="en", target=tgt)
    if not own.ok:
        assert [each.status_code for each in (own, deepl, libre)] == [422, 400, 400]
        assert "en to de, en to fr" in own.json()["detail"]
        return {None}
    stated = {each.headers["Domainmt-Model-Version"] for each in (deepl, libre)}
    return {own.json()["model_version"], *stated}


@pytest.mark.parametrize(
    ("tgt", "version"),
    [
        ("de", "1"),
        ("DE-AT", "1"),
        ("FR", "2"),
        ("pt", "3"),
        ("PT-BR", "3"),
        ("PT-PT", None),
        ("zh-TW", "4"),
        ("ZH-HANS", None),
        ("it", None),
        ("en", None),
        ("?", None),
    ],
)
def test_each_request_chooses_its_language(several, tgt, version):
    assert versions(several, tgt) == {version}


def test_no_language_is_assumed(several):
    refused = several.post(text="hello")
    assert refused.status_code == 422
    assert "Choose a language with `tgt`" in refused.json()["detail"]


def test_each_language_is_described_and_counted(several):
    about = several.get("/model", params={"tgt": "fr"}).json()
    assert (about["tgt"], about["model_version"], about["targets"]) == ("fr", "2", list(TARGETS))
    before = several.metric("segments_total", tgt="fr")
    versions(several, "fr")
    assert several.metric("segments_total", tgt="fr") == before + 3
    assert several.metric("model", tgt="fr", version="2") == 1

    [english, *others] = several.get("/libretranslate/languages").json()
    assert english["targets"] == ["de", "fr", "pt-BR", "pt", "zh-Hant"]
    assert others[2] == {"code": "pt-BR", "name": "Portuguese (BR)", "targets": []}


def test_one_languages_trouble_is_named_and_leaves_the_others_to_switch():
    def lost():
        raise ConnectionError

    both = [
        Shouting("de").deployed(wanted_version=lambda: "2"),
        Shouting("fr").deployed(wanted_version=lost),
    ]
    with running(both) as server:
        for each in both:
            each.check()
        assert server.get("/health").json() == {
            "status": "degraded",
            "model_version": "de: 2, fr: 1",
            "problem": "fr: The registry does not say what to serve.",
        }
        assert server.metric("problem", tgt="fr") == server.metric("problem") == 1
