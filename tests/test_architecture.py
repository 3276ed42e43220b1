"""dvc.yaml lists the code that each stage runs, and light commands import nothing heavy.

The order of the packages is import-linter's to check: see pyproject.toml.
"""

import ast
import sys
from functools import cache

import pytest

from domainmt.pipeline.settings import read_yaml
from tests.projects import CHECKOUT, sh

PACKAGE = CHECKOUT / "src" / "domainmt"
STAGES = {
    name: stage.get("do", stage)
    for name, stage in read_yaml(CHECKOUT / "dvc.yaml")["stages"].items()
}
# These carry or log a stage's work. A change to them changes no result.
PLUMBING = (
    "__init__.py",
    "errors.py",
    "memo.py",
    "progress.py",
    "storage.py",
    "compute",
    "tracking",
    "pipeline/context.py",
    "pipeline/inputs.py",
    "pipeline/params.py",
    "pipeline/paths.py",
    "pipeline/remembering.py",
    "pipeline/training_jobs.py",
)
READ_USERS_FILES = ("import", "topics", "denoise")  # the others read only the corpus's tables


@cache
def own_imports(file):
    names = set()
    for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
        if isinstance(node, ast.ImportFrom):
            names |= {node.module, *(f"{node.module}.{alias.name}" for alias in node.names)}
    paths = (PACKAGE.parent / f"{name.replace('.', '/')}.py" for name in names)
    return {path for path in paths if path.exists()}


def code_of(stage):
    skipped = [PACKAGE / name for name in PLUMBING]
    if stage not in READ_USERS_FILES:
        skipped.append(PACKAGE / "formats")
    if stage not in (*READ_USERS_FILES, "prepare"):
        skipped.append(PACKAGE / "corpus")
    reached, waiting = set(), [PACKAGE / "pipeline" / "stages" / f"{stage}.py"]
    while waiting:
        file = waiting.pop()
        if file not in reached and not any(map(file.is_relative_to, skipped)):
            reached.add(file)
            waiting += own_imports(file)
    return reached


@pytest.mark.parametrize("stage", STAGES)
def test_a_stage_depends_on_the_code_that_it_runs(stage):
    reached = code_of(stage)
    listed = [CHECKOUT / path for path in STAGES[stage]["deps"] if path.startswith("src/")]

    assert [file for file in reached if not any(map(file.is_relative_to, listed))] == []
    assert [path for path in listed if not any(f.is_relative_to(path) for f in reached)] == []


def test_the_stages_folder_has_a_file_for_each_stage_and_no_other():
    files = {file.stem for file in (PACKAGE / "pipeline" / "stages").glob("*.py")}
    assert files == {"__init__", *STAGES}


@pytest.mark.parametrize("file", sorted(CHECKOUT.glob("benchmarks/*.py")), ids=lambda f: f.name)
def test_what_a_benchmark_imports_from_domainmt_exists(file):
    for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
        if isinstance(node, ast.ImportFrom) and node.module.startswith("domainmt"):
            names = [alias.name for alias in node.names]
            module = __import__(node.module, fromlist=names)
            assert [name for name in names if not hasattr(module, name)] == []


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
    stages = ("embed", "layers", "cluster", "experts", "assemble", "evaluate")
    script = "import domainmt.pipeline.runner\n"
    script += "".join(f"import domainmt.pipeline.stages.{name}\n" for name in stages)
    assert (
        sh(CHECKOUT, sys.executable, "-c", script + "import sys; print('torch' in sys.modules)")
        == "False\n"
    )
