"""domainmt as its users install it: in a clean environment, outside the checkout."""

import shutil
import sys

import pytest

from domainmt.pipeline.settings import write_yaml
from tests import tiny
from tests.projects import CHECKOUT, QUICK, copy_checkout, environment, sh, stages_run

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def clean(tmp_path_factory):
    """An empty environment. What the first install brings stays for the second."""
    folder = tmp_path_factory.mktemp("environment")
    sh(folder, sys.executable, "-m", "venv", ".")
    yield folder / "bin"
    shutil.rmtree(folder)


@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_init_repro_promote_and_translate(clean, trained, origin, tmp_path):
    env = environment(clean)
    env.pop("PYTHONPATH", None)
    env.pop("PYTHONDONTWRITEBYTECODE", None)  # or every stage would compile torch again
    source = copy_checkout(tmp_path / "source")
    package = f"git+{source.as_uri()}"
    if origin == "wheel":
        sh(tmp_path, "pip", "wheel", "--no-deps", source, env=env)
        [package] = tmp_path.glob("domainmt-*.whl")
    sh(tmp_path, "pip", "uninstall", "--yes", "domainmt", env=env)
    sh(
        tmp_path,
        "pip",
        "install",
        "--no-compile",
        "-c",
        CHECKOUT / "requirements.lock",
        package,
        env=env,
    )
    shutil.rmtree(source)

    tiny.write_corpus(tmp_path / "corpus", tiny.corpus(seed=3))
    write_yaml(
        tmp_path / "quick.yaml", {**QUICK, "baseline": {"epochs": 0}, "experts": {"rate": 1e-4}}
    )
    options = [
        "--src",
        "en",
        "--tgt",
        "de",
        "--model",
        trained("marian").location,
        "--preset",
        "quick.yaml",
    ]
    sh(tmp_path, "domainmt", "init", "project", "--data", "corpus", *options, env=env)
    root, pair = tmp_path / "project", tiny.KNOWN[0]

    assert str(clean.parent) in sh(
        root, "python", "-c", "import domainmt; print(domainmt)", env=env
    )
    assert stages_run(sh(root, "dvc", "repro", env=env))[-1] == "register"
    assert stages_run(sh(root, "dvc", "repro", env=env)) == []
    assert "now version 1" in sh(root, "domainmt", "promote", env=env)
    assert sh(root, "domainmt", "translate", stdin=pair.src, env=env) == pair.tgt + "\n"
