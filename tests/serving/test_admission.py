import json
import socket

import pytest

from tests.servers import running

TOKEN = "0123456789abcdef"
JSON = {"Content-Type": "application/json"}


@pytest.fixture(scope="module")
def small(translator):
    with running(translator, body_bytes=100, segments=3) as client:
        yield client


@pytest.fixture(scope="module")
def guarded(translator):
    with running(translator, TOKEN) as client:
        yield client


@pytest.mark.parametrize("chunked", [False, True])
@pytest.mark.parametrize(("size", "status"), [(100, 200), (101, 413)])
def test_the_size_of_a_body(small, chunked, size, status):
    body = json.dumps({"text": "1"}).ljust(size).encode()
    data = iter([body[:60], body[60:]]) if chunked else body
    answer = small.send("POST", "/route", data=data, headers=JSON)
    assert answer.status_code == status
    assert answer.ok or "exceeds 100 bytes" in answer.json()["detail"]


@pytest.mark.parametrize(
    "rest",
    ["Content-Length: 999999999\r\n\r\n", f"Transfer-Encoding: chunked\r\n\r\nff\r\n{'':200}"],
)
def test_a_large_body_is_refused_before_its_end(small, rest):
    head = "POST /translate HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n"
    with socket.create_connection(("127.0.0.1", small.port), timeout=30) as connection:
        connection.sendall((head + rest).encode())
        assert connection.recv(12) == b"HTTP/1.1 413"


def test_the_number_of_segments(small):
    assert small.post(documents=[["1", "2"], ["3"]]).ok
    refused = small.post(documents=[["1", "2"], ["3", "4"]])
    assert refused.status_code == 413
    assert "4 segments, and the limit is 3" in refused.json()["detail"]


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "LocalHost:8000"}, 200),
        ({"Host": "[::1]:8000", "Origin": "http://[::1]:8000"}, 200),
        ({"Host": "other.example", "Origin": "http://other.example"}, 403),
        ({"Host": "127.0.0.1.other.example"}, 403),
        ({"Host": "localhost:1@other.example"}, 403),
        ({"Origin": "https://other.example"}, 403),
        ({"Origin": "null"}, 403),
        ({"Host": "localhost:8000", "Origin": "http://localhost:3000"}, 403),
        ({"Content-Type": "text/plain"}, 415),
        ({"Content-Type": "application/json; charset=utf-8"}, 200),
    ],
)
def test_without_a_token_other_sites_are_kept_out(small, headers, status):
    assert small.post(headers=headers, text="1").status_code == status


@pytest.mark.parametrize(
    ("given", "status"),
    [
        (None, 401),
        ("Bearer", 401),
        (f"Bearer {TOKEN[:-1]}", 401),
        (f"Bearer {TOKEN}é", 401),
        (f"Basic {TOKEN}", 401),
        (f"bearer {TOKEN}", 200),
    ],
)
def test_a_token_is_needed_once_it_is_set_and_then_any_name_will_do(guarded, given, status):
    headers = {"Authorization": given, "Host": "mt.example"}
    answers = [guarded.post(path, headers, text="1") for path in ("/translate", "/route")]
    answers += [guarded.get(path, headers=headers) for path in ("/metrics", "/model")]
    assert {answer.status_code for answer in answers} == {status}


def test_what_needs_no_token(guarded):
    assert all(guarded.get(path).ok for path in ("/", "/page/page.js", "/docs", "/health"))
    assert guarded.get("/openapi.json").json()["paths"]["/translate"]["post"]["security"]
