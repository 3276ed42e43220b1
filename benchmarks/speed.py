"""Each part of the loop beside its peer, on the same input and cores, in one table.

Each row is measured by a script of its own, in a new process. Run it on an idle machine.
"""

import argparse
import os
import sys
from concurrent.futures import ProcessPoolExecutor
from importlib import import_module
from multiprocessing import get_context
from pathlib import Path

from corpora import SHARED, require
from reporting import Figure, report

from domainmt.compute import hardware

ROWS = {
    "translation": "translate",
    "memory": "speed_memory",
    "start": "speed_start",
    "domains": "speed_domains",
    "training": "speed_training",
    "storage": "speed_storage",
}
MODEL = Path(__file__).parents[1] / "artifacts/ensembles/concat"
SENTENCES = 600


def measure(row: str, data: Path, model: Path) -> list[Figure]:
    given = {"translation": (model, data, SENTENCES), "domains": (data,), "training": (data,)}
    return import_module(ROWS[row]).measure(*given.get(row, ()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", nargs="+", choices=ROWS, default=list(ROWS))
    parser.add_argument("--model", type=Path, default=MODEL, help="an English-German ensemble")
    parser.add_argument("--data", type=Path, default=SHARED)
    parser.add_argument("--json", action="store_true")
    arguments = parser.parse_args()
    if {"translation", "memory"}.intersection(arguments.rows) and not arguments.model.is_dir():
        parser.error(f"{arguments.model} is missing. Run `make repro` first, or give --model.")
    if {"translation", "domains", "training"}.intersection(arguments.rows):
        require(arguments.data)
    os.environ["CUDA_VISIBLE_DEVICES"] = ""  # gpu.py is for GPUs
    print(f"{hardware.cores()} cores of {hardware.processor_name()}", file=sys.stderr)
    figures = []
    for row in arguments.rows:
        print(f"Measuring {row}.", file=sys.stderr)
        with ProcessPoolExecutor(1, get_context("spawn")) as pool:
            figures += pool.submit(measure, row, arguments.data, arguments.model).result()
    report(figures, arguments.json)


if __name__ == "__main__":
    main()
