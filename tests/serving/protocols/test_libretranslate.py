import json
from urllib.error import HTTPError

import pytest
from libretranslatepy import LibreTranslateAPI

from tests.servers import TOKEN

PATH = "/libretranslate/translate"
QUERY = {"q": "go", "source": "en", "target": "de", "api_key": TOKEN}


@pytest.fixture
def client(guarded):
    return LibreTranslateAPI(f"{guarded.url}/libretranslate", TOKEN)


def test_the_real_client(client):
    assert client.translate("grün & <b>go</b>", "en", "de") == "GRÜN & <b>GO</b>"
    assert client.translate("go", "auto", "de") == "GO"
    assert client.languages() == [
        {"code": "en", "name": "English", "targets": ["de"]},
        {"code": "de", "name": "German", "targets": []},
    ]


@pytest.mark.parametrize(
    ("text", "language"),
    [
        ("Your order has been cancelled.", "en"),
        ("Hello", "en"),
        ("go", "en"),
        ("42", "en"),
        ("Ihre Bestellung wurde storniert.", "de"),
        ("Bonjour le monde", "fr"),
    ],
)
def test_detection(client, text, language):
    [found] = client.detect(text)
    assert found["language"] == language
    assert 0 < found["confidence"] <= 100


def test_a_list_gets_lists_and_one_text_does_not(guarded):
    more = {"source": "auto", "alternatives": 3}
    one = guarded.post(PATH, **QUERY | more).json()
    assert (one["translatedText"], one["alternatives"]) == ("GO", [])
    assert one["detectedLanguage"]["language"] == "en"
    listed = guarded.post(PATH, **QUERY | more | {"q": ["go"]}).json()
    assert listed == {key: [value] for key, value in one.items()}
    assert guarded.post(PATH, **QUERY | {"q": []}).json() == {"translatedText": []}


def test_html(guarded):
    texts = ['<a href="go" title="go">go</a> &lt; <code>go</code>', "<hr>", "on"]
    answer = guarded.post(PATH, **QUERY | {"q": texts, "format": "html"}).json()
    assert answer == {
        "translatedText": ['<a href="go" title="GO">GO</a> &lt; <code>go</code>', "<hr>", "ON"]
    }


@pytest.mark.parametrize(
    ("text", "source", "target", "key", "status", "message"),
    [
        ("go", "en", "de", "wrong", 403, "server's token"),
        ("go", "en", "de", None, 403, "server's token"),
        ("go", "de", "en", TOKEN, 400, "Only en to de is"),
        ("Ihre Bestellung wurde storniert.", "auto", "de", TOKEN, 400, "seems to be in German"),
        ("go " * 700, "en", "de", TOKEN, 400, "exceeds 2,000 bytes"),
    ],
)
def test_refusals(client, text, source, target, key, status, message):
    client.api_key = key
    with pytest.raises(HTTPError) as refusal:
        client.translate(text, source, target)
    with refusal.value as answer:
        assert answer.code == status
        assert message in json.load(answer)["error"]
