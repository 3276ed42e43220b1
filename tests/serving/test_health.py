import shutil

import pytest

from domainmt.translation.ensemble import Ensemble
from domainmt.translation.translator import Translator
from tests.servers import running
from tests.tiny import KNOWN

TEXTS = [KNOWN[0].src, KNOWN[4].src]


@pytest.fixture
def folder(ensemble, tmp_path, monkeypatch):
    monkeypatch.setattr("domainmt.serving.health._PAUSE", 0)
    return shutil.copytree(ensemble.folder, tmp_path / "model")


def health(server):
    answer = server.get("/health")
    return answer.status_code, answer.json()["status"]


def test_a_server_with_every_expert_loaded_needs_no_folder(folder):
    with running(Translator(Ensemble.load(folder), loaded=None)) as server:
        shutil.rmtree(folder)
        assert health(server) == (200, "ok")
        assert server.post(text=TEXTS).ok


def test_a_server_that_needs_its_folder_is_down_until_that_is_back(folder):
    with running(Translator(Ensemble.load(folder), loaded=1)) as server:
        moved = folder.rename(folder.with_name("moved"))
        assert health(server) == (503, "down")
        assert str(folder) not in server.get("/health").text
        assert server.metric("problem", kind="model") == 1
        assert server.post(text=TEXTS).status_code == 500

        moved.rename(folder)
        assert health(server) == (200, "ok")
        assert server.post(text=TEXTS).ok


def test_a_failed_request_shows_a_fault_of_any_kind_but_not_its_own(folder, monkeypatch):
    def fail(*_, **__):
        raise RuntimeError

    with running(Translator(Ensemble.load(folder))) as server:
        for target, expected in [
            ("domainmt.translation.translator.translate_safely", (200, "ok")),
            ("domainmt.engines.decoder.TextDecoder.decode", (503, "down")),
        ]:
            with monkeypatch.context() as patch:
                patch.setattr(target, fail)
                assert server.post(text=TEXTS).status_code == 500
                assert health(server) == expected
        assert health(server) == (200, "ok")
