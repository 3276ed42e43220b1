import logging

import pytest

from domainmt.serving.limits import Limits
from domainmt.serving.protocols import deepl, libretranslate
from domainmt.serving.service import Service
from tests.servers import TOKEN, Shouting, running

LIBRE = "/libretranslate/translate"
QUERY = {"q": "grün", "source": "en", "target": "de"}
KEYED = QUERY | {"api_key": TOKEN}
BEARER = {"Authorization": f"Bearer {TOKEN}"}
FORM, JSON = "application/x-www-form-urlencoded", "application/json"


@pytest.mark.parametrize(
    "options",
    [
        {"json": KEYED},
        {"data": KEYED},
        {"params": KEYED},
        {"files": {name: (None, value) for name, value in KEYED.items()}},
        {"json": QUERY, "params": {"api_key": TOKEN}},
        {"json": QUERY | {"api_key": "", "format": None}, "headers": BEARER},
        {"data": "q=grün&source=en&target=de".encode(), "headers": BEARER | {"Content-Type": FORM}},
    ],
)
def test_parameters_and_the_key_come_in_any_way(guarded, options):
    assert guarded.send("POST", LIBRE, **options).json() == {"translatedText": "GRÜN"}


@pytest.mark.parametrize(
    ("kind", "body", "message"),
    [
        (JSON, b'{"q": "a', "not JSON"),
        (JSON, b"[" * 1999, "not JSON"),
        (JSON, b"[]", "not a JSON object"),
        (JSON, b'{"q": "a", "source": "en"}', "target: Field required"),
        (
            JSON,
            b'{"q": [1], "source": "en", "target": "de"}',
            "q.0: Input should be a valid string",
        ),
        (JSON, b'{"q": "\\ud800", "source": "en", "target": "de"}', "surrogate"),
        (JSON, b'{"q": "a", "source": "en", "target": "\\ud800"}', "target"),
        (JSON, b'{"q": "a", "source": "en", "target": "de", "\\ud800": 1}', ""),
        (FORM, b"q=a&source=en&target=de&tone=polite", "'tone' is not supported"),
        (FORM, b"q=a&source=en&target=de&format=pdf", "'text' or 'html'"),
        (FORM, b"q=gr%FCn&source=en&target=de", "not in UTF-8"),
        (FORM, b"source=en&target=de" + b"&q=a" * 6, "the limit is 5"),
        ("multipart/form-data", b"a", "boundary"),
        ("text/plain", b"a", "JSON or a form"),
    ],
)
def test_a_bad_request_is_explained(guarded, kind, body, message):
    answer = guarded.send("POST", LIBRE, data=body, headers=BEARER | {"Content-Type": kind})
    assert answer.status_code == 400
    assert message in answer.json()["error"]


def test_only_libretranslates_list_of_languages_needs_no_key(guarded):
    service = Service([], Limits())
    routes = [r for api in (deepl, libretranslate) for r in api.router(service, TOKEN).routes]
    service.dispatcher.close()
    for key in (None, "", "wrong", [TOKEN], 1, "\ud800"):
        body = {"api_key": key, "auth_key": key}
        assert {
            route.path
            for route in routes
            for method in route.methods
            if guarded.send(method, route.path, json=body).status_code != 403
        } == {"/libretranslate/languages"}


def test_without_a_token_forms_of_other_sites_are_kept_out():
    with running(Shouting()) as server:
        for path in (LIBRE, "/v2/translate"):
            for origin in ("https://other.example", "null"):
                answer = server.send("POST", path, data=QUERY, headers={"Origin": origin})
                assert answer.status_code == 403
            assert server.get(path, params=QUERY).status_code == 405  # an <img> has no Origin


def test_failures_have_each_protocols_form_and_no_key_is_logged(caplog, monkeypatch):
    def fail(*_, **__):
        raise RuntimeError("a secret")

    caplog.set_level(logging.DEBUG)
    monkeypatch.setattr(Shouting, "translate", fail)
    token = "f" * 20
    with running(Shouting(), token) as server:
        libre = server.send("POST", LIBRE, params=QUERY | {"api_key": token})
        query = {"text": "a", "target_lang": "DE", "auth_key": token}
        other = server.send("POST", "/v2/translate", params=query)
        missing = server.send("POST", "/v2/document", params=query)
        metrics = server.get("/metrics", headers={"Authorization": f"Bearer {token}"}).text

    assert [(each.status_code, *each.json()) for each in (libre, other, missing)] == [
        (500, "error"),
        (500, "message"),
        (404, "message"),
    ]
    ours = [record for record in caplog.records if not record.name.startswith("urllib3")]
    logged = "\n".join(map(logging.Formatter().format, ours))
    assert "a secret" in logged
    assert token not in logged + metrics
