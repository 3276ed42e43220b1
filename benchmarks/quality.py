"""Translation quality: the whole pipeline on four domains, with true labels as the ceiling."""

import time
from pathlib import Path

from corpora import four_domains
from pipelines import main, metrics, run_project
from reporting import Figure

TRAIN, DEV, TEST = 2000, 150, 500  # pairs a domain, at most
SYSTEMS = ["backbone", "concat", "concat-cont", "oracle", "routed-sentence"]


def measure(project: Path, data: Path) -> list[Figure]:
    started = time.monotonic()
    run_project(project, four_domains(data, TRAIN, DEV, TEST), {"systems": SYSTEMS})
    bleu = {system: row["bleu"] for system, row in metrics(project, "evaluate")["test"].items()}

    def gain(system: str, rival: str, target: float) -> Figure:
        return Figure(f"{system} - {rival}, BLEU", round(bleu[system] - bleu[rival], 2), target)

    return [
        *(Figure(f"{system}, BLEU", score) for system, score in bleu.items()),
        gain("concat", "backbone", 3.0),
        gain("oracle", "concat-cont", 1.0),
        gain("routed-sentence", "concat-cont", 0.01),
        Figure("test purity", metrics(project, "cluster")["routed-sentence"]["test_purity"]),
        Figure("minutes left of 90", 90 - (time.monotonic() - started) / 60, 0),
    ]


if __name__ == "__main__":
    main(__doc__, measure)
