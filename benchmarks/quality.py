"""Translation quality: the whole pipeline on four domains, beside experts on the true labels."""

import time
from pathlib import Path

from corpora import four_domains
from pipelines import estimated_minutes, main, metrics, run_project
from reporting import Figure

from domainmt.corpus.table import read_table
from domainmt.evaluation.comparison import compare
from domainmt.pipeline.paths import TRANSLATIONS, part_table
from domainmt.translation.outputs import read_translations

TRAIN, DEV, TEST = 2000, 150, 500  # pairs a domain, at most
ORACLE, ROUTED = "oracle-paper", "routed-sentence"
SYSTEMS = ["backbone", "concat", "concat-cont", ORACLE, ROUTED]


def measure(project: Path, data: Path) -> list[Figure]:
    started = time.monotonic()
    run_project(project, four_domains(data, TRAIN, DEV, TEST), {"systems": SYSTEMS})
    scores = metrics(project, "evaluate")["test"]
    bleu = {system: row["bleu"] for system, row in scores.items()}

    def gain(system: str, rival: str, target: float) -> Figure:
        return Figure(f"{system} - {rival}, BLEU", round(bleu[system] - bleu[rival], 2), target)

    return [
        *(Figure(f"{system}, BLEU", score) for system, score in bleu.items()),
        gain("concat", "backbone", 3.0),
        gain(ORACLE, "concat-cont", 1.0),
        gain(ROUTED, "concat-cont", 1.5),
        Figure("1 - p of that difference", 1 - scores[ROUTED]["bleu_p"], 0.95),
        gain(ROUTED, ORACLE, 0.0),
        Figure("labels not significantly below concat", unharmed_labels(project), 4),
        Figure("test purity", metrics(project, "cluster")[ROUTED]["test_purity"]),
        Figure("minutes left of 90", 90 - (time.monotonic() - started) / 60, 0),
        Figure("init's estimate, in minutes", estimated_minutes(project)),
    ]


def unharmed_labels(project: Path) -> int:
    files = {name: project / TRANSLATIONS / name / "test.jsonl" for name in ("concat", ROUTED)}
    outputs = {name: [row["text"] for row in read_translations(files[name])] for name in files}
    found = compare(read_table(project / part_table("test")), outputs, "concat", "de")
    routed = [scores[ROUTED]["bleu"] for scores in found.by_label.values()]
    return sum(score.gain >= 0 or score.p_value > 0.05 for score in routed)


if __name__ == "__main__":
    main(__doc__, measure)
