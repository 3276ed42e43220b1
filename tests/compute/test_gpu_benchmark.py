import json
import sys

import pytest

from tests.projects import CHECKOUT, sh

# What domainmt depends on, less what a GPU host has for transformers and sacreBLEU anyway.
ABSENT = (
    "ctranslate2 dvc fastapi langcodes mlflow openpyxl opustools prometheus_client pydantic ray "
    "ruamel uvicorn"
)


@pytest.mark.slow
def test_the_gpu_benchmark_runs_on_a_bare_host(monkeypatch):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    script = f"import sys; sys.modules.update(dict.fromkeys({ABSENT.split()}))\n"
    script += "import gpu; gpu.main()"
    output = sh(CHECKOUT / "benchmarks", sys.executable, "-c", script, "--tiny", "--json")
    figures = {figure["name"]: figure["value"] for figure in json.loads(output)}

    assert min(figures.values()) > 0
    for work in ("training", "embedding", "decoding"):
        assert f"{work}, ours over transformers'" in figures
