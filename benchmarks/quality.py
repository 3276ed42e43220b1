"""Translation quality: the whole pipeline on four domains, with true labels as the ceiling."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from corpora import SHARED, four_domains, require
from reporting import Figure, report

from domainmt.corpus.table import write_table
from domainmt.stages.settings import write_yaml

TRAIN, DEV, TEST = 2000, 150, 500  # pairs a domain, at most
SETTINGS = {
    "data": {part: [f"data/{part}.parquet"] for part in ("train", "dev", "test")},
    "split": {"max_train": None, "max_dev": None, "max_test": None},
    "systems": ["backbone", "concat", "concat-cont", "oracle", "routed-sentence"],
}


def run(*command: str | Path, cwd: Path | None = None) -> None:
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    subprocess.run(command, cwd=cwd, env=os.environ | {"PATH": path}, stdout=sys.stderr, check=True)


def make_project(project: Path, data: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        corpus, preset = Path(scratch) / "corpus", Path(scratch) / "preset.yaml"
        for part, pairs in four_domains(data, TRAIN, DEV, TEST).items():
            write_table(pairs, corpus / f"{part}.parquet")
        write_yaml(preset, SETTINGS)
        options = ["--src", "en", "--tgt", "de", "--model", "google-t5/t5-small"]
        run("domainmt", "init", project, "--data", corpus, "--preset", preset, *options)


def measure(project: Path, data: Path) -> list[Figure]:
    started = time.monotonic()
    if not (project / "dvc.yaml").exists():
        make_project(project, data)
    run("dvc", "repro", cwd=project)
    scores = json.loads((project / "results/metrics/evaluate.json").read_text())["test"]
    clusters = json.loads((project / "results/metrics/cluster.json").read_text())
    bleu = {system: figures["bleu"] for system, figures in scores.items()}

    def gain(system: str, rival: str, target: float) -> Figure:
        return Figure(f"{system} - {rival}, BLEU", round(bleu[system] - bleu[rival], 2), target)

    return [
        *(Figure(f"{system}, BLEU", score) for system, score in bleu.items()),
        gain("concat", "backbone", 3.0),
        gain("oracle", "concat-cont", 1.0),
        gain("routed-sentence", "concat-cont", 0.01),
        Figure("test purity", clusters["routed-sentence"]["test_purity"]),
        Figure("minutes left of 90", 90 - (time.monotonic() - started) / 60, 0),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=SHARED)
    parser.add_argument("--project", type=Path, help="keep the project here, or resume it")
    parser.add_argument("--json", action="store_true")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        project = arguments.project or Path(scratch) / "project"
        report(measure(project, require(arguments.data)), arguments.json)


if __name__ == "__main__":
    main()
