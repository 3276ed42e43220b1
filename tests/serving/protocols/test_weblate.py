"""The requests of Weblate 2026.10's two back ends, as its source makes them."""

import pytest

from tests.servers import TOKEN, Shouting, running

HEADERS = {
    "User-Agent": "Weblate/2026.10.1",
    "Referer": "https://weblate.example/",
    "Accept": "application/json; charset=utf-8",
}
KEYED = HEADERS | {"Authorization": f"DeepL-Auth-Key {TOKEN}"}


def by_deepl(server, texts, src="EN", tgt="DE", **settings):
    fixed = {"formality": "default", "tag_handling": "xml", "ignore_tags": ["x"]}
    query = {"text": texts, "source_lang": src, "target_lang": tgt} | fixed | settings
    return [
        each["text"] for each in server.post("/v2/translate", KEYED, **query).json()["translations"]
    ]


def by_libretranslate(server, texts):
    query = {"api_key": TOKEN, "q": texts, "source": "en", "target": "de"}
    return server.post("/libretranslate/translate", HEADERS, **query).json()["translatedText"]


def test_it_finds_the_languages_and_no_glossaries_or_rephrasing(guarded):
    def languages(resource):
        return guarded.get("/v3/languages", params={"resource": resource}, headers=KEYED).json()

    assert [
        (each["lang"], each["usable_as_source"], each["usable_as_target"], list(each["features"]))
        for each in languages("translate_text")
    ] == [("en", True, False, ["tag_handling"]), ("de", False, True, ["tag_handling"])]
    assert languages("glossary") == languages("write") == []
    listed = guarded.get("/libretranslate/languages", headers=HEADERS).json()
    assert [each["code"] for each in listed] == ["en", "de"]


@pytest.mark.parametrize(("tgt", "expected"), [("de", "TEST"), ("fr", "Test")])
def test_its_trial_of_the_settings_passes_even_with_no_german(tgt, expected):
    with running(Shouting(tgt), TOKEN) as server:
        assert by_deepl(server, ["test"], "en", "de") == [expected]
        assert by_libretranslate(server, ["test"]) == [expected]


def test_nothing_else_is_answered_for_a_missing_language():
    with running(Shouting("fr")) as server:
        for headers, text in ((HEADERS, "other"), (None, "test")):
            query = {"q": [text], "source": "en", "target": "de"}
            assert server.post("/libretranslate/translate", headers, **query).status_code == 400


def test_its_placeholders_and_escapes_come_back(guarded, shouting):
    text = 'don&#x27;t add <x id="10"></x> to &quot;<x id="17"></x>&quot; &amp; &lt;go&gt;\nnow'
    settings = {"formality": "prefer_more", "model_type": "prefer_quality_optimized"}
    assert by_deepl(guarded, [text, '<x id="0"></x>'], context="A shop.", **settings) == [
        'DON\'t ADD <x id="10"></x> TO "<x id="17"></x>" &amp; &lt;GO&gt;\nNOW',
        '<x id="0"></x>',
    ]
    assert shouting.calls[-1].texts == ['don\'t add <x1/> to "<x2/>" & <go>\nnow']
    assert shouting.calls[-1].context == ["A shop."]


def test_its_placeholders_in_plain_text_survive_a_model(server):
    [text] = by_libretranslate(server, ["order [X6X] price [X15X]"])
    assert (text.count("[X6X]"), text.count("[X15X]")) == (1, 1)
