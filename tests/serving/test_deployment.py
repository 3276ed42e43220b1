import shutil
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from types import SimpleNamespace

import pytest

from domainmt.serving.deployment import Deployment
from domainmt.translation.ensemble import Ensemble
from domainmt.translation.translator import Translator
from tests.ensembles import SAYINGS
from tests.servers import running, wait_until
from tests.tiny import KNOWN

SHOP = KNOWN[4]
SAYS = {"1": SAYINGS[1], "2": SHOP.tgt}


class Registry:
    """Version 1 is the ensemble, 2 has no expert for the shop, and 3 has a truncated one."""

    def __init__(self, ensemble, scratch):
        self.champion, self.loaded = "1", []
        broken = Ensemble.load(shutil.copytree(ensemble.folder, scratch / "broken"))
        (broken.folder / "experts" / "1" / "tuning.safetensors").write_bytes(b"cut")
        self.versions = {
            "1": ensemble,
            "2": replace(ensemble, expert_digests={0: ensemble.expert_digests[0]}),
            "3": replace(broken, expert_digests={1: "another"}),
        }

    def version(self):
        if self.champion is None:
            raise ConnectionError("no answer from user:secret@registry")
        return self.champion

    def load(self, version):
        self.loaded.append(version)
        return Translator(replace(self.versions[version]))


@pytest.fixture
def registry(ensemble, tmp_path):
    return Registry(ensemble, tmp_path)


@pytest.fixture
def deployment(registry):
    return Deployment("1", registry.load, registry.version)


def test_no_request_fails_across_a_switch_and_the_old_model_is_freed(registry, deployment):
    old, stop, seen = weakref.ref(deployment.model.translator.ensemble), threading.Event(), []

    def keep_asking():
        while not stop.wait(0.02):
            answer = server.post(text=SHOP.src).json()
            seen.append((answer["model_version"], answer["translations"][0]["text"]))

    with running(deployment) as server, deployment.following(0.05), ThreadPoolExecutor() as pool:
        clients = [pool.submit(keep_asking) for _ in range(3)]
        try:
            for registry.champion in "121":
                wait_until(lambda: seen and seen[-1][0] == registry.champion)
                wait_until(lambda: registry.loaded == ["1"] or old() is None)
        finally:
            stop.set()
        assert [client.exception() for client in clients] == [None] * 3
        assert server.metric("switches_total") == 2
    assert set(seen) == set(SAYS.items())


def test_an_idle_server_frees_the_old_model_too(registry, deployment):
    old = weakref.ref(deployment.model.translator.ensemble.embedder)
    codec = weakref.ref(deployment.model.translator.ensemble.backbone.codec)
    with running(deployment) as server:
        assert server.post(text=SHOP.src).ok
        registry.champion = "2"
        deployment.check()
        assert (old(), codec()) == (None, None)


@pytest.mark.parametrize(
    ("champion", "kind", "summary"),
    [("3", "version", "Version 3 cannot be loaded"), (None, "registry", "registry does not say")],
)
def test_trouble_leaves_the_old_version_serving_and_is_told(
    registry, deployment, caplog, champion, kind, summary
):
    with running(deployment) as server:
        registry.champion = champion
        deployment.check()
        deployment.check()
        health = server.get("/health")

        assert server.post(text=SHOP.src).json()["translations"][0]["text"] == SAYS["1"]
        assert (health.status_code, health.json()["status"]) == (200, "degraded")
        assert summary in health.json()["problem"]
        assert "secret" not in health.text
        assert server.metric("problem", kind=kind) == server.metric("problem") == 1
        assert caplog.text.count(summary) == 1
        assert registry.loaded.count("3") <= 1

        registry.champion = "1"
        deployment.check()
        assert server.get("/health").json() == {
            "status": "ok",
            "model_version": "1",
            "problem": None,
        }
        assert server.metric("problem") == 0


def test_a_version_that_failed_is_tried_again_later(registry, deployment, monkeypatch):
    monkeypatch.setattr("domainmt.serving.deployment._RETRY_SECONDS", (0, 0))
    registry.champion = "3"
    deployment.check()
    registry.versions["3"] = registry.versions["2"]
    deployment.check()
    assert (deployment.model.version, deployment.problem) == ("3", None)


def test_a_model_whose_last_request_ends_during_a_release_gets_another(
    registry, deployment, monkeypatch
):
    request, releases = [deployment.model], []

    def release():
        releases.append("in use" if request else "free")
        request.clear()

    monkeypatch.setattr("domainmt.serving.deployment.heap", SimpleNamespace(release=release))
    registry.champion = "2"
    for _ in range(3):
        deployment.check()
    assert releases == ["in use", "free"]
