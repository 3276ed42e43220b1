"""The published comparison in small: all eight systems, on documents of four domains.

The pipeline's own table, with intervals and marks, goes to stderr and to artifacts/summary.txt.
"""

import time
from pathlib import Path

from corpora import short_documents
from pipelines import estimated_minutes, main, metrics, run_project
from reporting import Figure

TRAIN, DEV, TEST = 1000, 60, 160  # pairs a domain, at least
CLUSTERED = ["outside-sentence", "outside-document", "routed-sentence", "routed-document"]
SETTINGS = {
    "embed": {"layer": 4},
    "outside": {"name": "FacebookAI/xlm-roberta-base", "layer": 7},
    "layers": {"models": ["baseline", "outside"], "sentences": 150, "method": "paper"},
    "cluster": {"k": 4, "method": "paper", "restarts": 10, "seed": 0},
    "experts": {"rate": 2e-3},
    "systems": ["concat", "concat-cont", "oracle", "random", *CLUSTERED],
    "ensemble": {"blend": False, "gate": False, "strangest": 1},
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
        Figure("init's estimate, in minutes", estimated_minutes(project)),
    ]


if __name__ == "__main__":
    main(__doc__, measure)
