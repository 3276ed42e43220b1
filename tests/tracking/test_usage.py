import time

from domainmt.tracking.journal import waiting_records
from tests.tracking.records import stage

MEMORY = "system/system_memory_usage_megabytes"


def test_a_long_stage_has_system_metrics(store, monkeypatch):
    monkeypatch.setattr("domainmt.tracking.usage._SECONDS", 0.02)
    with stage(store, "baseline", last=True):
        for _ in range(1000):
            if MEMORY in str(waiting_records(store.root)[0].events()):
                break
            time.sleep(0.01)
    [figures] = [run.data.metrics for run in store.runs("") if "seconds" in run.data.metrics]
    assert figures[MEMORY] > 10
