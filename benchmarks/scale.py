"""Each stage's time and peak memory, at the default corpus's size and at ten times it.

The model is tiny and the text is made up, so that what grows is the handling of the corpus. Each
stage gets one thread and, as under DVC, a process of its own, whose start-up is counted.
Dev and test are as large as `init` makes them, so they only double.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from contextlib import chdir
from pathlib import Path
from unittest import mock

import numpy as np
from corpus import Cost, in_new_process, make_words
from reporting import Figure, report

TIMES = 10
MEMORY_GROWTH = 1.5
READ, CAPS = 35_000, {"max_train": 5000, "max_dev": 500, "max_test": 1000}  # as the default run
DOMAINS, WORDS, DOCUMENT = 4, 500, 5
TRAINING = {"method": "full", "epochs": 1, "batch_tokens": 2048, "rate": 1e-2, "dropout": 0.0}
SETTINGS = {
    "scratch": {
        "vocabulary": 1000,
        "encoder_layers": 1,
        "decoder_layers": 1,
        "width": 32,
        "feed_forward": 64,
        "heads": 2,
    },
    "baseline": TRAINING,
    "experts": TRAINING,
    "embed": {"layer": 1},
    "systems": ["concat", "routed-document-memory"],
    "decode": {"beam": 1},
    "evaluate": {"against": "concat"},
}


def make_project(project: Path, times: int) -> None:
    """Each domain has words of its own, and a sentence is translated word by word."""
    from domainmt.pipeline.settings import write_yaml
    from domainmt.project.creation import create_project

    rng = np.random.default_rng(0)
    lexicons = [
        make_words(rng, letters).to_pylist()[WORDS:] for letters in ("etaoinshr", "enisrdulg")
    ]
    data, preset = project.with_suffix(".data"), project.with_suffix(".yaml")
    data.mkdir()
    for domain in range(DOMAINS):
        with (data / f"domain-{domain}.tsv").open("w", encoding="utf-8") as file:
            print("doc", "en", "de", sep="\t", file=file)
            for row in range(READ * times // DOMAINS):
                words = domain * WORDS + (WORDS ** rng.random(rng.integers(4, 9))).astype(int)
                sides = (" ".join(lexicon[word] for word in words) + "." for lexicon in lexicons)
                print(row // DOCUMENT, *sides, sep="\t", file=file)
    write_yaml(preset, {"split": {name: cap * times for name, cap in CAPS.items()}, **SETTINGS})
    create_project(project, [str(data)], "en", "de", str(preset), "scratch")


def run_stage(project: Path, stage: str) -> None:
    """As a part of `dvc repro`, where only the last stage must wait for MLflow."""
    from domainmt.pipeline import runner

    under_dvc = {"pipeline_id": lambda: str(project), "pipeline_command": lambda: ["dvc", "repro"]}
    with chdir(project), mock.patch.multiple("domainmt.tracking.provenance", **under_dvc):
        runner.run_stage(stage)


def stage_costs(project: Path, times: int) -> dict[str, Cost]:
    in_new_process(make_project, project, times)
    listing = [sys.executable, "-m", "dvc", "stage", "list", "--name-only"]
    costs = {}
    for stage in subprocess.check_output(listing, cwd=project, text=True).split():
        costs[stage] = cost = in_new_process(run_stage, project, stage)
        print(f"{times}x {stage}: {cost.cpu:.1f} s, {cost.memory:.2f} GB", file=sys.stderr)
    return costs


def measure(work: Path) -> list[Figure]:
    os.environ |= {"OMP_NUM_THREADS": "1", "DOMAINMT_CACHE": str(work / "cache")}
    os.environ.pop("MLFLOW_TRACKING_URI", None)
    small, large = (stage_costs(work / f"times-{times}", times) for times in (1, TIMES))
    figures = []
    for stage, cost in small.items():
        grown = large[stage]
        figures += [
            Figure(f"{stage}, CPU seconds at 1x", cost.cpu),
            Figure(f"{stage}, CPU seconds at {TIMES}x", grown.cpu),
            Figure(f"{stage}, {TIMES} over the growth in time", TIMES * cost.cpu / grown.cpu, 1),
            Figure(f"{stage}, peak GB at 1x", cost.memory),
            Figure(f"{stage}, peak GB at {TIMES}x", grown.memory),
            Figure(
                f"{stage}, {MEMORY_GROWTH} over the growth in memory",
                MEMORY_GROWTH * cost.memory / grown.memory,
                1,
            ),
        ]
    return figures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--json", action="store_true")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as work:
        report(measure(Path(work)), arguments.json)


if __name__ == "__main__":
    main()
