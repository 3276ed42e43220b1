"""Whole projects, made by `domainmt init` and run through DVC as a user would."""

import argparse
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from corpora import SHARED, require
from reporting import Figure, report

from domainmt.corpus.table import write_table
from domainmt.pipeline.paths import DATA, PARAMS, metrics_file
from domainmt.pipeline.settings import read_yaml, write_yaml
from domainmt.project.choices import choose_params
from domainmt.storage import read_json
from domainmt.text.pair import Pair

T5 = "google-t5/t5-small"


def run_project(
    project: Path, parts: Mapping[str, Sequence[Pair]], settings: Mapping[str, Any], model: str = T5
) -> None:
    """English to German, on exactly this train, dev and test. A project that exists is resumed."""
    if not (project / "dvc.yaml").exists():
        with tempfile.TemporaryDirectory() as scratch:
            corpus, preset = Path(scratch) / "corpus", Path(scratch) / "preset.yaml"
            for part, pairs in parts.items():
                write_table(pairs, corpus / f"{part}.parquet")
            data = {part: [f"data/{part}.parquet"] for part in parts}
            uncapped = {f"max_{part}": None for part in parts}
            write_yaml(preset, {"data": data, "split": uncapped, **settings})
            options = ["--src", "en", "--tgt", "de", "--model", model]
            _run("domainmt", "init", project, "--data", corpus, "--preset", preset, *options)
    _run("dvc", "repro", cwd=project)


def estimated_minutes(project: Path) -> float:
    """What `domainmt init` says of this text and these settings."""
    params = read_yaml(project / PARAMS)
    seconds = choose_params([str(project / DATA)], "en", "de", None, params).seconds
    assert seconds
    return seconds / 60


def metrics(project: Path, stage: str) -> Any:
    return read_json(project / metrics_file(stage))


def main(description: str | None, measure: Callable[[Path, Path], list[Figure]]) -> None:
    """The command line of a benchmark whose `measure` takes a project's folder and the corpora."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--data", type=Path, default=SHARED)
    parser.add_argument("--project", type=Path, help="keep the project here, or resume it")
    parser.add_argument("--json", action="store_true")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        project = arguments.project or Path(scratch) / "project"
        report(measure(project, require(arguments.data)), arguments.json)


def _run(*command: str | Path, cwd: Path | None = None) -> None:
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    subprocess.run(command, cwd=cwd, env=os.environ | {"PATH": path}, stdout=sys.stderr, check=True)
