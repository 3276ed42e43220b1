"""The published comparison in small: all eight systems, on documents of four domains.

The pipeline's own table, with intervals and marks, goes to stderr and to artifacts/summary.txt.
"""

import time
from pathlib import Path

from corpora import short_documents
from pipelines import main, metrics, run_project
from reporting import Figure

TRAIN, DEV, TEST = 1000, 60, 160  # pairs a domain, at least
RECIPE = {
    "method": "lora",
    "rank": 16,
    "scale": 12,
    "epochs": 1,
    "batch_tokens": 512,
    "accumulate": 1,
    "rate": 2e-3,
    "schedule": "linear",
    "warmup": 0.1,
    "label_smoothing": 0.0,
    "dropout": 0.0,
    "select_by": "loss",
    "checks_per_epoch": 2,
    "patience": 5,
    "precision": "float32",
}
CLUSTERED = ["outside-sentence", "outside-document", "routed-sentence", "routed-document"]
SETTINGS = {
    "baseline": RECIPE | {"seed": 0},
    "embed": {"layer": 4},
    "outside": {"name": "FacebookAI/xlm-roberta-base", "layer": 7},
    "layers": {"models": ["baseline", "outside"], "sentences": 150, "method": "paper"},
    "cluster": {"k": 4, "method": "paper", "restarts": 10, "seed": 0},
    "experts": RECIPE | {"seed": 1, "min_pairs": 50},
    "systems": ["concat", "concat-cont", "oracle", "random", *CLUSTERED],
    "ensemble": {"blend": False, "gate": False, "strangest": 1},
    "decode": {"beam": 5, "length_penalty": 1.0, "engine": "ctranslate2"},
    "evaluate": {"against": "outside-sentence"},
}


def measure(project: Path, data: Path) -> list[Figure]:
    started = time.monotonic()
    run_project(project, short_documents(data, TRAIN, DEV, TEST), SETTINGS)
    scores, clusters = metrics(project, "evaluate")["test"], metrics(project, "cluster")
    return [
        *(Figure(f"{system}, BLEU", figures["bleu"]) for system, figures in scores.items()),
        *(Figure(f"{name}, test purity", clusters[name]["test_purity"]) for name in CLUSTERED),
        Figure("minutes left of 120", 120 - (time.monotonic() - started) / 60, 0),
    ]


if __name__ == "__main__":
    main(__doc__, measure)
