import gzip
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from domainmt.corpus import paracrawl
from domainmt.corpus.reading import read_corpus
from domainmt.errors import InputError
from domainmt.text.pair import Pair
from tests.mirrors import crawl_tmx

WRITTEN = [Pair("Ein\x0b Haus\uffff.", "A house.", "a"), Pair("Tür & Tor", "Door & gate", "b")]
READ = [
    Pair("Ein Haus.", "A house.", "paracrawl:7.1#http://example.org/de/a", "ParaCrawl"),
    Pair("Tür & Tor", "Door & gate", "paracrawl:7.1#http://example.org/de/b", "ParaCrawl"),
]


@pytest.fixture
def server(tmp_path, monkeypatch):
    """What a stand-in for the release's host sends: a body, and the length that it claims."""
    body = gzip.compress(crawl_tmx(WRITTEN * 500, "de", "en").encode())
    files = {"/en-de.tmx.gz": (body, len(body)), "/en-et.tmx.gz": (body, len(body) + 1)}

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            body, length = files.get(self.path, (b"", 0))
            self.send_response(200 if body else 404)
            self.send_header("Content-Length", str(length))
            self.end_headers()
            self.wfile.write(body)

    with HTTPServer(("127.0.0.1", 0), Handler) as host:
        threading.Thread(target=host.serve_forever, args=(0.01,)).start()
        monkeypatch.setitem(paracrawl._RELEASES, "7.1", f"http://127.0.0.1:{host.server_port}")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setenv("DOMAINMT_CACHE", str(tmp_path))
        monkeypatch.delenv("PARACRAWL_ROOT", raising=False)
        yield files
        host.shutdown()


def test_a_document_is_the_sources_page_and_a_download_is_kept(server):
    assert list(read_corpus(["paracrawl:7.1"], "de", "en")) == READ * 500
    server.clear()
    reverse = next(read_corpus(["paracrawl:7.1"], "en-GB", "deu"))
    assert (reverse.src, reverse.doc) == ("A house.", "paracrawl:7.1#http://example.org/en/a")


@pytest.mark.parametrize(
    ("name", "src", "tgt", "message"),
    [
        ("paracrawl:7.1", "en", "et", "cut short"),
        ("paracrawl:7.1", "en", "ja", "404"),
        ("paracrawl:7.1", "de", "fr", "pairs English with one other"),
        ("paracrawl:7.1", "en", None, "pairs English with one other"),
        ("paracrawl:9", "en", "de", r"Write paracrawl:7\.1"),
    ],
)
def test_faults_are_named_and_leave_no_file(server, tmp_path, name, src, tgt, message):
    with pytest.raises(InputError, match=message):
        list(read_corpus([name], src, tgt))
    assert not any(path.is_file() for path in tmp_path.rglob("*"))


def test_a_local_copy_is_checked(server, tmp_path, monkeypatch):
    monkeypatch.setenv("PARACRAWL_ROOT", str(tmp_path))
    with pytest.raises(InputError, match=r"Expected en-de\.tmx\.gz"):
        list(read_corpus(["paracrawl:7.1"], "en", "de"))
    (tmp_path / "en-de.tmx.gz").write_bytes(server["/en-de.tmx.gz"][0][:-40])
    with pytest.raises(InputError, match="damaged"):
        list(read_corpus(["paracrawl:7.1"], "en", "de"))
