import pytest

from tests.servers import TOKEN, Shouting, running


@pytest.fixture(autouse=True)
def _no_proxy(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")


@pytest.fixture(scope="module")
def shouting():
    return Shouting()


@pytest.fixture(scope="module")
def guarded(shouting):
    with running(shouting, TOKEN, segments=5, body_bytes=2000) as client:
        yield client
