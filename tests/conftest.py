import gc
import io
import logging
import os
import sys
from collections import namedtuple
from functools import cache
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

Ran = namedtuple("Ran", "code out err")

# These start first, so that the short tests that are left fill both processes until the end.
LONGEST = [
    "team",
    "test_smoke.py",
    "project/test_installs.py",
    "pipeline/test_reruns.py",
    "project/test_released.py",
    "project/test_presets.py",
    "tracking/test_promotion.py",
    "compute/test_backends.py",
]


def _group(item):
    """Tests that share costly fixtures, and so a process: those of a file, or all of team/."""
    path = item.path.relative_to(Path(__file__).parent)
    return "team" if path.parts[0] == "team" else path.as_posix()


def pytest_collection_modifyitems(items):
    for item in items:
        item.add_marker(pytest.mark.xdist_group(_group(item)))
    ranks = {group: rank for rank, group in enumerate(LONGEST)}
    items.sort(key=lambda item: ranks.get(_group(item), len(ranks)))


@pytest.fixture(scope="session", autouse=True)
def _own_surroundings(tmp_path_factory):
    """Tests never touch the user's engine cache or tracking server."""
    os.environ["DOMAINMT_CACHE"] = str(tmp_path_factory.mktemp("cache"))
    for name in ("MLFLOW_TRACKING_URI", "MLFLOW_REGISTRY_URI", "DVC_ROOT", "DVC_STAGE"):
        os.environ.pop(name, None)


@pytest.fixture(scope="module", autouse=True)
def _imports_frozen():
    """Opening a model collects garbage, which would look through all that has been imported."""
    gc.collect()
    gc.freeze()


@pytest.fixture(scope="session")
def shared_data():
    folder = Path(__file__).resolve().parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the real corpora in ../shared/data are absent")
    return folder


@pytest.fixture(scope="session")
def untrained(tmp_path_factory):
    """Gives the tiny backbone of a family, with random weights."""
    from domainmt.models.backbone import Backbone
    from tests import tiny

    @cache
    def make(family):
        folder = tiny.save_model(family, tmp_path_factory.mktemp("untrained") / family)
        return Backbone(str(folder), "en", "de")

    return make


@pytest.fixture(scope="session")
def trained(untrained, tmp_path_factory):
    """Gives the tiny backbone of a family, trained until it knows `tiny.KNOWN` by heart."""
    from domainmt.models.backbone import Backbone
    from domainmt.training.examples import Examples
    from domainmt.training.loop import train
    from domainmt.training.recipe import Recipe
    from tests import tiny

    @cache
    def make(family):
        backbone, folder = untrained(family), tmp_path_factory.mktemp("trained") / family
        examples = Examples.encode(tiny.KNOWN, backbone.codec)
        recipe = Recipe(method="full", rate=5e-3, dropout=0.0, label_smoothing=0)
        result = train(backbone, examples, Examples.encode([], backbone.codec), recipe, 120)
        backbone.save(result.tuning.apply(backbone.load_model()), folder)
        return Backbone.open(folder)

    return make


@pytest.fixture
def cli(monkeypatch, capsys):
    """Runs the command line in this process, and gives its exit code, stdout and stderr."""
    from domainmt.cli.app import main

    log = logging.getLogger("domainmt")

    def run(*arguments, stdin=b""):
        capsys.readouterr()
        with monkeypatch.context() as patch, pytest.raises(SystemExit) as exit:
            patch.setattr(sys, "argv", ["domainmt", *map(str, arguments)])
            patch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin)))
            patch.setattr(log, "handlers", [])
            patch.setattr(log, "propagate", True)
            main()
        return Ran(exit.value.code, *capsys.readouterr())

    return run


@pytest.fixture(scope="session")
def ensemble(trained, tmp_path_factory):
    """See `tests.ensembles.assemble`."""
    from tests import ensembles

    return ensembles.assemble(trained("marian"), tmp_path_factory.mktemp("ensemble"))
