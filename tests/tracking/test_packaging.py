import re
import tomllib
from importlib.metadata import packages_distributions, version

import grimp

from domainmt.tracking import packaging
from tests.projects import CHECKOUT


def normal(requirement):
    return re.sub(r"[._]", "-", re.match(r"[\w.-]+", requirement)[0]).lower()


def test_a_model_requires_every_dependency_that_its_code_imports(monkeypatch):
    project = tomllib.loads((CHECKOUT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    declared = [*project["dependencies"], "ruff>=0.1", "pytest; extra == 'dev'"]
    monkeypatch.setattr(packaging, "requires", lambda _: declared)
    graph = grimp.build_graph("domainmt", include_external_packages=True, cache_dir=None)
    modules, providers = (
        graph.find_upstream_modules("domainmt.tracking.pyfunc"),
        packages_distributions(),
    )
    imported = {normal(name) for module in modules for name in providers.get(module, ())}
    pinned = packaging.requirements()

    assert {"torch", "regex"} <= imported & {*map(normal, declared)} <= {*map(normal, pinned)}
    assert f"ruff=={version('ruff')}" in pinned  # which stands for a dependency that is added
    assert not {"dvc", "pytest"} & {*map(normal, pinned)}
