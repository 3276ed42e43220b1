"""The real server, on a free loopback port, in a thread of the tests' process."""

import re
import threading
import time
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from types import SimpleNamespace
from unittest import mock

import requests
from prometheus_client.parser import text_string_to_metric_families

from domainmt.serving.deployment import Deployment
from domainmt.serving.limits import Access, Limits
from domainmt.serving.listening import listen, url_of
from domainmt.serving.server import make_server
from domainmt.text.segment import Translation

TOKEN = "0123456789+&=%abcdef"  # with what a form must escape


@dataclass(frozen=True)
class Client:
    url: str

    @property
    def port(self):
        return int(self.url.rpartition(":")[2])

    def send(self, method, path, **options):
        with requests.Session() as session:
            session.trust_env = False  # no proxy
            return session.request(method, self.url + path, timeout=60, **options)

    def get(self, path, **options):
        return self.send("GET", path, **options)

    def post(self, path="/translate", headers=None, **query):
        return self.send("POST", path, json=query, headers=headers)

    def metric(self, name, **labels):
        """The sum of the samples that have these labels."""
        return sum(
            sample.value
            for family in text_string_to_metric_families(self.get("/metrics").text)
            for sample in family.samples
            if sample.name == f"domainmt_{name}" and labels.items() <= sample.labels.items()
        )


def deployment_of(translator, version="1", **options):
    with mock.patch("domainmt.serving.deployment.heap"):  # collecting garbage takes a second
        return Deployment(version, lambda _: translator, **options)


@contextmanager
def running(served, token=None, show_matches=False, learns=False, **limits):
    """Serves a deployment, a list of them, or a translator as version 1."""
    if not isinstance(served, Deployment | list):
        served = deployment_of(served)
    deployments = served if isinstance(served, list) else [served]
    server = make_server(deployments, Limits(**limits), Access(token, show_matches, learns))
    with listen("127.0.0.1", 0, token) as listener:
        thread = threading.Thread(target=server.run, args=([listener],))
        client = Client(url_of(listener))
        thread.start()
        try:
            yield client
        finally:
            server.should_exit = True
            thread.join()


@dataclass
class Shouting:
    """Stands in for a translator: it puts words in capitals, and notes each call."""

    tgt: str = "de"
    src: str = "en"
    calls: list = field(default_factory=list)

    @property
    def ensemble(self):
        backbone = SimpleNamespace(src=self.src, tgt=self.tgt)
        return SimpleNamespace(backbone=backbone, router=None, strangest=1, folder=Path(__file__))

    def deployed(self, version="1", **options):
        return deployment_of(self, version, **options)

    def warm(self):
        pass

    def translate(self, segments, level=None, runner=None, context=()):
        texts = [segment.text for segment in segments]
        self.calls.append(SimpleNamespace(texts=texts, level=level, context=list(context)))
        for text in texts:
            yield Translation(
                re.sub("[a-zäöü]{2,}", lambda word: word[0].upper(), text), quality=0.5
            )


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "it never came to pass"
        time.sleep(0.01)
