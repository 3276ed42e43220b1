import deepl
import pytest

from tests.ensembles import SAYINGS
from tests.servers import TOKEN, Shouting, running
from tests.tiny import KNOWN

XML, HTML = {"tag_handling": "xml"}, {"tag_handling": "html"}


def client_of(server, key=TOKEN):
    return deepl.DeepLClient(key, server_url=server.url, send_platform_info=False)


@pytest.fixture
def client(guarded):
    return client_of(guarded)


def test_a_list_is_translated_in_one_call_and_counted(client, shouting):
    before = client.get_usage().character.count
    results = client.translate_text(["a cup", "", "R&D <b>now</b>"], target_lang="DE")
    assert [(each.text, each.detected_source_lang, each.billed_characters) for each in results] == [
        ("a CUP", "EN", 5),
        ("", "EN", 0),
        ("R&D <b>NOW</b>", "EN", 14),
    ]
    assert len(shouting.calls[-1].texts) == 3
    usage = client.get_usage()
    assert (usage.character.count - before, usage.any_limit_reached) == (19, False)


def test_context_decides_the_route(translator):
    shop, clinic = KNOWN[4].src, " ".join(pair.src for pair in KNOWN[:4])
    with running(translator) as server:
        translate = client_of(server, "any key").translate_text
        assert translate(shop, source_lang="EN", target_lang="DE").text == SAYINGS[1]
        assert (
            translate(shop, source_lang="EN", target_lang="DE", context=clinic).text == SAYINGS[0]
        )


def test_what_clients_ask_at_start(client):
    assert [(each.code, each.name) for each in client.get_source_languages()] == [("EN", "English")]
    [target] = client.get_target_languages()
    assert (target.code, target.name, target.supports_formality) == ("DE", "German", False)
    assert client.get_glossary_languages() == client.list_glossaries() == []
    assert client.list_multilingual_glossaries() == []
    with pytest.raises(deepl.DeepLException, match="serve --glossary"):
        client.create_glossary("terms", "EN", "DE", {"cart": "Korb"})


def test_every_target_that_is_listed_with_a_region_can_be_asked_for():
    with running(Shouting("en", "de")) as server:
        client = client_of(server)
        codes = [each.code for each in client.get_target_languages()]
        assert codes == ["EN", "EN-GB", "EN-US"]
        assert {client.translate_text("ja", target_lang=code).text for code in codes[1:]} == {"JA"}


@pytest.mark.parametrize(
    ("options", "text", "seen", "expected"),
    [
        (
            XML | {"ignore_tags": "Keep,x"},
            "say <Keep a='1'>this <i>too</i></Keep> &amp; <ns:b>go</ns:b>",
            ["say <x1/> & <g2>go</g2>"],
            "SAY <Keep a='1'>this <i>too</i></Keep> &amp; <ns:b>GO</ns:b>",
        ),
        (
            XML,
            '<?xml version="1.0"?>\n<!DOCTYPE doc>\n<doc><par>one</par><par>two</par></doc>',
            ["one", "two"],
            '<?xml version="1.0"?>\n<!DOCTYPE doc>\n<doc><par>ONE</par><par>TWO</par></doc>',
        ),
        (
            XML | {"non_splitting_tags": "p"},
            "<p>go</p> <p>on</p>",
            ["<g1>go</g1> <g2>on</g2>"],
            None,
        ),
        (
            XML | {"outline_detection": False},
            "<p>go</p> <p>on</p>",
            ["<g1>go</g1> <g2>on</g2>"],
            None,
        ),
        (XML | {"splitting_tags": "p"}, "go <p>on</p>", ["go", "on"], "GO <p>ON</p>"),
        (XML, "go\non", ["go\non"], "GO\nON"),
        (XML | {"split_sentences": "nonewlines"}, "go\non", ["go on"], "GO ON"),
        (
            HTML | {"ignore_tags": ["span"]},
            '<p>go\n<span>not</span> on<br><img alt="cat"><p translate="no">stay',
            None,
            '<p>GO <span>not</span> ON<br><img alt="CAT"><p translate="no">stay',
        ),
        ({"split_sentences": "nonewlines"}, "go \r\n on\n", ["go on\n"], "GO ON\n"),
        ({"split_sentences": "0"}, "ask Dr. Who.", None, "ASK Dr. WHO."),
        ({"formality": "prefer_less", "preserve_formatting": True}, "go", ["go"], "GO"),
    ],
)
def test_options_that_are_honoured(client, shouting, options, text, seen, expected):
    result = client.translate_text(text, source_lang="EN", target_lang="DE", **options)
    assert seen in (None, shouting.calls[-1].texts)
    assert expected in (None, result.text)


@pytest.mark.parametrize(
    ("options", "status", "message"),
    [
        ({"formality": "more"}, 400, "formality: Input should be 'default'"),
        ({"glossary": "id"}, 400, "'glossary_id' is not supported"),
        ({"style_rule": "id"}, 400, "'style_id' is not supported"),
        ({"translation_memory": "id"}, 400, "'translation_memory_id' is not supported"),
        ({"custom_instructions": ["Be brief"]}, 400, "'custom_instructions' is not supported"),
        ({"split_sentences": "0", "text": "Go on. Now."}, 400, "several sentences"),
        (XML | {"split_sentences": "0", "text": "<p>Go on. Now.</p>"}, 400, "several sentences"),
        (XML | {"text": "<b>go"}, 400, "Tag handling parsing failed: mismatched tag"),
        (XML | {"text": '<!DOCTYPE a [<!ENTITY b "c">]><a>&b;</a>'}, 400, "parsing failed"),
        ({"tag_handling": "rtf"}, 400, "'xml' or 'html'"),
        ({"target_lang": "FR"}, 400, "Only en to de is"),
        ({"source_lang": "FR"}, 400, "Only en to de is"),
        ({"source_lang": None, "text": "Votre commande a été annulée."}, 400, "in French"),
        ({"text": ["go"] * 6}, 413, "the limit is 5"),
        ({"text": "go " * 700}, 413, "exceeds 2,000 bytes"),
    ],
)
def test_what_cannot_be_honoured_is_refused(client, options, status, message):
    with pytest.raises(deepl.DeepLException, match=message) as refusal:
        client.translate_text(**{"text": "go", "source_lang": "EN", "target_lang": "DE"} | options)
    assert refusal.value.http_status_code == status
    assert "message" in str(refusal.value)


def test_a_wrong_key_is_refused_as_deepl_does(guarded):
    with pytest.raises(deepl.AuthorizationException, match="server's token"):
        client_of(guarded, "wrong").get_usage()


def test_older_clients_send_a_form_with_the_key_in_it(guarded):
    form = {"text": ["grün <x>not</x>", "go"], "target_lang": "DE", "auth_key": TOKEN}
    form |= {
        "tag_handling": "xml",
        "ignore_tags": "x,y",
        "outline_detection": "0",
        "glossary_id": "",
    }
    answer = guarded.send("POST", "/v2/translate", data=form)
    assert answer.json()["translations"] == [
        {"detected_source_language": "EN", "text": text} for text in ("GRÜN <x>not</x>", "GO")
    ]
