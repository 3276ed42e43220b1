"""Imports point one way, and dvc.yaml lists the code that each stage runs."""

import ast
import sys
from functools import cache

import pytest

from domainmt.stages.settings import read_yaml
from tests.projects import CHECKOUT, sh

PACKAGE = CHECKOUT / "src" / "domainmt"
MODULES = sorted(PACKAGE.rglob("*.py"))
RANKS = {
    "__main__.py": 6,
    "cli": 5,
    "project": 4,
    "serving": 3,
    "stages": 3,
    "tracking": 2,
    "report": 2,
    "corpus": 0,
}
SHARED = {"__init__.py", "errors.py", "hardware.py", "heap.py", "progress.py", "storage.py"}


@cache
def imports(file):
    names = set()
    for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            names |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            names |= {node.module, *(f"{node.module}.{alias.name}" for alias in node.names)}
    return names


def own_imports(file):
    paths = (PACKAGE.parent / f"{name.replace('.', '/')}.py" for name in imports(file))
    return {path for path in paths if path.exists()}


def top(file):
    return file.relative_to(PACKAGE).parts[0]


def test_imports_point_one_way():
    for file in MODULES:
        for other in own_imports(file):
            assert top(other) in SHARED or RANKS.get(top(other), 1) <= RANKS.get(top(file), 1), file
        assert top(file) == "tracking" or not any(n.startswith("mlflow") for n in imports(file)), (
            file
        )


def test_the_core_imports_on_a_bare_gpu_host():
    absent = [
        "dvc",
        "mlflow",
        "ctranslate2",
        "numba",
        "pydantic",
        "ruamel",
        "langcodes",
        "openpyxl",
        "opustools",
    ]
    core = ["training.loop", "domains.discovery", "translation.translator"]
    script = f"import sys; sys.modules.update(dict.fromkeys({absent}))\n"
    script += "".join(f"import domainmt.{name}\n" for name in core) + "print('imported')"
    assert sh(CHECKOUT, sys.executable, "-c", script) == "imported\n"


def test_help_loads_nothing_heavy():
    script = "import sys, domainmt.cli.app; print(*sys.modules)"
    loaded = set(sh(CHECKOUT, sys.executable, "-c", script).split())
    assert not loaded & {"numpy", "torch", "mlflow", "pyarrow", "dvc", "pydantic"}


def test_stages_with_nothing_to_do_start_without_torch():
    stages = ("runner", "embed", "layers", "cluster", "experts", "assemble", "evaluate")
    script = "".join(f"import domainmt.stages.{name}\n" for name in stages)
    assert (
        sh(CHECKOUT, sys.executable, "-c", script + "import sys; print('torch' in sys.modules)")
        == "False\n"
    )


STAGES = {
    name: stage.get("do", stage)
    for name, stage in read_yaml(CHECKOUT / "dvc.yaml")["stages"].items()
}
# These carry or log a stage's work. A change to them changes no result.
PLUMBING = (
    "compute",
    "stages/context.py",
    "stages/courses.py",
    "stages/inputs.py",
    "stages/layout.py",
    "stages/params.py",
    "tracking",
)
# Imported for a type, a log line or the training loop's optional dev BLEU.
BYSTANDERS = {
    "baseline": ("evaluation", "translation/engines"),
    "denoise": ("evaluation", "translation/engines"),
    "robust": ("evaluation", "translation/engines"),
    "experts": ("evaluation", "translation/engines", "domains"),
    "fallback": ("evaluation", "translation/engines", "domains"),
    "assemble": ("stages/fallback_trial.py", "evaluation", "translation/engines", "domains"),
    "embed": ("domains/layers.py", "systems.py", "translation/engines/base.py"),
    "layers": ("domains/native.py", "translation/engines/scheduler.py"),
    "translate": ("domains/layers.py",),
    "cluster": ("report",),
    "report": ("translation/segment.py", "translation/translator.py"),
    "evaluate": ("domains/router.py", "translation/segment.py", "translation/translator.py"),
}


@pytest.mark.parametrize("stage", STAGES)
def test_a_stage_depends_on_the_code_that_it_runs(stage):
    skipped = [PACKAGE / name for name in (*SHARED, *PLUMBING, *BYSTANDERS.get(stage, ()))]
    if stage not in ("import", "prepare", "topics", "denoise"):  # the others read only tables
        skipped.append(PACKAGE / "corpus")
    reached, waiting = set(), [PACKAGE / "stages" / f"{stage.replace('import', 'ingest')}.py"]
    while waiting:
        file = waiting.pop()
        if file not in reached and not any(map(file.is_relative_to, skipped)):
            reached.add(file)
            waiting += own_imports(file)
    listed = [CHECKOUT / path for path in STAGES[stage]["deps"] if path.startswith("src/")]

    assert [file for file in reached if not any(map(file.is_relative_to, listed))] == []
    assert [path for path in listed if not any(f.is_relative_to(path) for f in reached)] == []
