import json
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from domainmt.engines.decoder import TextDecoder
from domainmt.engines.native import engine as native
from domainmt.engines.settings import Decoding
from domainmt.text.segment import Match, Segment
from domainmt.translation.translator import Translator
from tests.ensembles import SAYINGS
from tests.servers import running, wait_until
from tests.tiny import KNOWN

CLINIC, SHOP, WOODS = KNOWN[0].src, KNOWN[4].src, KNOWN[8].src
JSON = {"Content-Type": "application/json"}


def column(answer, name):
    assert answer.status_code == 200, answer.text
    body = answer.json()
    return [row[name] for row in body.get("translations", body.get("routes"))]


def test_sentences_are_translated_explained_and_counted(translator):
    with running(translator) as server:
        answer = server.post(text=[SHOP, "", CLINIC, WOODS, SHOP])
        experts = ("0", "1", "fallback", "none")
        assert [server.metric("segments_total", expert=each) for each in experts] == [1, 2, 1, 1]
        assert server.metric("fallback_ratio") == 1 / 4
        reasons = ("nearest", "no-expert")
        assert [server.metric("routes_total", reason=each) for each in reasons] == [3, 1]
        assert server.metric("strangeness_count") == 4
        assert server.metric("requests_total", path="/translate", status="200") == 1

    assert answer.json()["model_version"] == "1"
    assert column(answer, "text") == [SAYINGS[1], "", SAYINGS[0], KNOWN[8].tgt, SAYINGS[1]]
    assert column(answer, "expert") == [1, None, 0, None, 1]
    assert column(answer, "expert_name") == ["cluster 1", None, "cluster 0", None, "cluster 1"]
    assert column(answer, "fallback") == [False, False, False, True, False]
    assert 1 / 3 < column(answer, "confidence")[0] <= 1


def test_one_sentence_needs_no_list_and_no_sentence_is_no_fault(server):
    assert column(server.post(text=SHOP), "text") == [SAYINGS[1]]
    assert column(server.post(text=[]), "text") == []


@pytest.mark.parametrize("path", ["/translate", "/route"])
def test_documents_are_routed_at_the_level_asked(server, path):
    documents = [[CLINIC, CLINIC, SHOP, CLINIC], [], [SHOP]]
    answer = server.post(path, documents=documents, level="document")

    assert column(answer, "expert") == [0, 0, 0, 0, 1]
    assert column(answer, "document") == [0, 0, 0, 0, 2]
    assert column(server.post(path, documents=documents), "expert") == [0, 0, 1, 0, 1]


def test_route_names_the_cluster_of_a_fallback(server):
    answer = server.post("/route", text=[WOODS, "42"])
    assert (column(answer, "cluster"), column(answer, "fallback")) == ([2, None], [True, False])
    assert column(answer, "reason") == ["no-expert", None]
    assert "nearest to 'cluster 2'" in column(answer, "why")[0]
    clusters = server.get("/model").json()["clusters"]
    assert [cluster["has_expert"] for cluster in clusters] == [True, True, False]


def test_a_single_model_is_served_too(ensemble):
    with running(Translator(replace(ensemble, routing="none", expert_digests={}))) as server:
        answer = server.post(text=SHOP)
        assert (column(answer, "text"), column(answer, "fallback")) == ([KNOWN[4].tgt], [False])
        assert column(server.post("/route", text=SHOP), "cluster") == [None]
        assert server.get("/model").json()["clusters"] == []


@pytest.mark.parametrize("engine", ["native", "ctranslate2", "torch"])
def test_concurrent_clients_get_what_offline_translation_gives(ensemble, engine, monkeypatch):
    monkeypatch.setattr("domainmt.compute.hardware.cores", lambda: 3)
    translator, texts = Translator(ensemble, Decoding(engine=engine)), [p.src for p in KNOWN]
    expected = [each.text for each in translator.translate(map(Segment, texts))]
    with running(translator) as server, ThreadPoolExecutor(12) as clients:
        answers = list(clients.map(lambda n: server.post(text=texts[n::5]), range(12)))
    assert [column(answer, "text") for answer in answers] == [expected[n::5] for n in range(12)]


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("{}", "give either `text` or `documents`"),
        ('{"text": "a", "documents": []}', "give either"),
        ('{"txt": "a"}', "There is no field 'txt'. Valid: text, documents, level, tgt."),
        ('{"text": ["a", 1]}', "text.1: Input should be a valid string"),
        ('{"documents": ["a"]}', "documents.0: Input should be a valid list"),
        ('{"text": "a", "level": "word"}', "'sentence' or 'document'"),
        ('{"text": "a\\ud800"}', "character 2 is half of a surrogate pair"),
        ('{"\\ud800": "a"}', "unicode"),
        ('{"text": "a', "not JSON"),
        ("", "The body"),
    ],
)
def test_a_bad_query_is_explained(server, body, message):
    answer = server.send("POST", "/translate", data=body, headers=JSON)
    assert answer.status_code == 422
    assert message in answer.json()["detail"]


class Held:
    """Makes decoding wait for `go`, fail on one sentence, and list the sentences that join."""

    def __init__(self, monkeypatch, translator):
        self.go, self.batches, self.fails_on = threading.Event(), [], None
        texts = [pair.src for pair in KNOWN]
        sources = translator.ensemble.backbone.codec.encode_source(texts)
        admit = native._Batch._admit

        def held_admit(batch, orders):
            sentences = sorted(texts[sources.index(order.item)] for order in orders)
            self.batches.append(sentences)
            assert self.go.wait(60)
            if self.fails_on in sentences:
                raise RuntimeError("a secret")
            admit(batch, orders)

        monkeypatch.setattr(native._Batch, "_admit", held_admit)


@pytest.fixture
def busy(ensemble, monkeypatch):
    """A server with one worker and room for four requests, of which the first holds that worker."""
    translator = Translator(ensemble, Decoding(engine="native"))
    monkeypatch.setattr("domainmt.compute.hardware.cores", lambda: 1)
    with running(translator, queue=4) as server, ThreadPoolExecutor(4) as clients:
        held = Held(monkeypatch, translator)
        clients.submit(server.post, text=CLINIC)
        wait_until(lambda: held.batches)
        yield server, clients, held
        held.go.set()


def test_waiting_requests_are_batched_by_expert_and_a_full_queue_refuses(busy):
    server, clients, held = busy
    texts = [SHOP, KNOWN[1].src, KNOWN[5].src]
    answers = [clients.submit(server.post, text=text) for text in texts]
    wait_until(lambda: server.metric("queue_sentences") == 3)
    refused = server.post(text=SHOP)
    held.go.set()

    assert (refused.status_code, refused.headers["Retry-After"]) == (429, "1")
    assert [column(answer.result(), "expert") for answer in answers] == [[1], [0], [1]]
    assert sorted(held.batches[1:]) == sorted([[texts[1]], sorted(texts[::2])])
    assert server.metric("batched_sentences_total") > server.metric("batches_total")
    assert server.post(text=SHOP).ok


def test_a_request_that_fails_does_so_alone(busy):
    server, clients, held = busy
    bad, good = (clients.submit(server.post, text=text) for text in (KNOWN[9].src, WOODS))
    held.fails_on = KNOWN[9].src
    wait_until(lambda: server.metric("queue_sentences") == 2)
    held.go.set()

    assert column(good.result(), "text") == [KNOWN[8].tgt]
    assert sorted([KNOWN[9].src, WOODS]) in held.batches
    assert bad.result().status_code == 500
    assert "secret" not in bad.result().text


def test_a_client_that_has_gone_is_not_served(busy):
    server, _, held = busy
    body = json.dumps({"text": SHOP})
    head = f"Host: localhost\r\nContent-Type: application/json\r\nContent-Length: {len(body)}"
    with socket.create_connection(("127.0.0.1", server.port)) as connection:
        connection.sendall(f"POST /translate HTTP/1.1\r\n{head}\r\n\r\n{body}".encode())
        wait_until(lambda: server.metric("queue_sentences") == 1)
    wait_until(lambda: server.metric("requests_total", status="499") == 1)
    held.go.set()
    wait_until(lambda: server.metric("queue_requests") == 0)

    assert held.batches == [[CLINIC]]


def test_a_doubtful_translation_is_flagged_and_counted(translator):
    with running(translator) as server:
        [flags] = column(server.post(text=f"{SHOP[:-1]} 77777."), "flags")
        assert "number" in flags
        assert server.metric("flags_total", flag="number") == 1


@pytest.mark.parametrize(
    ("token", "asked", "shown"), [(None, False, 1), ("t" * 16, False, 0), ("t" * 16, True, 1)]
)
def test_a_server_with_a_token_shows_stored_pairs_only_if_asked(
    translator, monkeypatch, token, asked, shown
):
    pair = {"src": "a", "tgt": "b", "similarity": 0.5, "origin": "old.po"}
    monkeypatch.setattr(TextDecoder, "matches", lambda *_: [Match(**pair)])
    with running(translator, token, asked) as server:
        answer = server.post(headers={"Authorization": f"Bearer {token}"}, text=SHOP)
    assert column(answer, "matches") == [[pair] * shown]
