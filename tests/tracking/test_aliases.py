import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from domainmt.errors import InputError
from domainmt.tracking.aliases import Alias
from domainmt.tracking.store import Store


class Registry(BaseHTTPRequestHandler):
    """Gives one answer, which serves for both an experiment and a registered model."""

    def do_GET(self):
        model = {"name": "mt", "aliases": [{"alias": "staging", "version": "7"}]}
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps({"experiment": {}, "registered_model": model}).encode())


def test_an_alias_on_a_server_that_then_goes_down(tmp_path, monkeypatch):
    with HTTPServer(("127.0.0.1", 0), Registry) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setenv("MLFLOW_TRACKING_URI", f"http://127.0.0.1:{server.server_port}")
        store = Store(tmp_path, "domainmt")
        alias = Alias.named(store, "models:/mt@staging")
        assert alias.uri_of(alias.version()) == "models:/mt/7"
        with pytest.raises(InputError, match="no version of 'mt' has the alias 'champion'"):
            Alias.named(store, "models:/mt@champion").version()
        server.shutdown()
    with pytest.raises(InputError, match="connection refused"):
        alias.version()
