"""The champion's history when several move it at once, and where a version came from."""

import socket
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from domainmt.errors import InputError
from domainmt.tracking import locking, registry
from domainmt.tracking.candidates import rank_candidates
from domainmt.tracking.delivery import deliver
from domainmt.tracking.lineage import trace
from domainmt.tracking.store import Store
from tests.tracking.records import record_candidate


@pytest.fixture
def candidate(store):
    record_candidate(store, 30.0)
    deliver(store.root)
    return rank_candidates(store, "dev")[0]


def models(store):
    return [model.name for model in store.client.search_registered_models()]


@pytest.mark.slow
def test_of_clones_that_beat_the_same_champion_one_wins(store, candidate, tmp_path, monkeypatch):
    monkeypatch.setenv("MLFLOW_TRACKING_URI", store.uri)
    monkeypatch.setattr(locking, "_POLL", 0.02)
    clones, together = [Store(tmp_path / name, store.name) for name in "abc"], threading.Barrier(3)

    def crown(clone):
        rival = registry.champion(clone)
        together.wait()
        return registry.make_champion(clone, candidate, rival, "Better.", {})

    with ThreadPoolExecutor(3) as pool:
        for _ in range(3):
            assert sum(won is not None for won in pool.map(crown, clones)) == 1
        assert [v.tags.get("replaced") for v in registry.versions(store)] == [None, "1", "2"]
        undone = set(pool.map(registry.rollback, clones))
    assert undone == {("3", "2"), ("2", "1"), ("1", None)}
    assert models(store) == ["domainmt"]


@pytest.mark.parametrize(("host", "lease"), [(socket.gethostname(), 1000), ("elsewhere", 0.2)])
def test_a_dead_holders_lock_is_broken(store, host, lease, monkeypatch):
    monkeypatch.setattr(locking, "LEASE", lease)
    holder = f"{'0' * 32} {host}:{2**22 + 1}:0"  # no process has this id
    store.client.create_registered_model("domainmt (locked)", description=holder)
    with locking.registry_lock(store) as check:
        check()
    assert models(store) == []


def test_a_holder_that_stalls_past_its_lease_is_stopped(store, monkeypatch):
    monkeypatch.setattr(locking, "LEASE", 0.2)
    with locking.registry_lock(store) as stalled, locking.registry_lock(store) as successor:
        successor()
        with pytest.raises(InputError, match="another took the registry over"):
            stalled()


def test_a_version_leads_back_to_its_commit_data_and_params(store, candidate):
    with pytest.raises(InputError, match="no champion"):
        trace(store, None)
    first = registry.make_champion(store, candidate, None, "First.", {})
    registry.make_champion(store, candidate, first, "Second.", {})
    registry.rollback(store)
    champion, undone = trace(store, None), trace(store, 2)

    assert (champion.version, champion.commit, champion.data) == (1, "c0ffee", "feed.dir")
    assert "DIRTY, with changes to params.yaml, data.dvc" in champion.text()
    assert "  cluster.k: 4" in champion.text()
    assert (undone.champion, undone.rolled_back, undone.replaced) == (False, True, 1)
    with pytest.raises(InputError, match=r"no version 3\. Its versions: 1, 2"):
        trace(store, 3)
