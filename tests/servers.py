"""The real server, on a free loopback port, in a thread of the tests' process."""

import threading
import time
from contextlib import contextmanager
from dataclasses import dataclass

import requests
from prometheus_client.parser import text_string_to_metric_families

from domainmt.serving.deployment import Deployment
from domainmt.serving.limits import Limits
from domainmt.serving.listening import listen, url_of
from domainmt.serving.server import make_server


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


@contextmanager
def running(served, token=None, show_matches=False, **limits):
    """Serves a deployment, or a translator as version 1."""
    deployment = served if isinstance(served, Deployment) else Deployment("1", lambda _: served)
    server = make_server(deployment, Limits(**limits), token, show_matches)
    with listen("127.0.0.1", 0, token) as listener:
        thread = threading.Thread(target=server.run, args=([listener],))
        client = Client(url_of(listener))
        thread.start()
        try:
            yield client
        finally:
            server.should_exit = True
            thread.join()


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "it never came to pass"
        time.sleep(0.01)
