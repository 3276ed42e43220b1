"""BLEU and chrF with a paired bootstrap, on nine WMT22 systems, beside sacreBLEU's --paired-bs.

Times are CPU seconds, from lines in memory to scores, intervals and p-values.
"""

import argparse
import time
from pathlib import Path

import numpy as np
from corpora import SHARED, require
from reporting import Figure, report
from sacrebleu.metrics import BLEU, CHRF
from sacrebleu.significance import PairedTest
from threadpoolctl import threadpool_limits

from domainmt.evaluation.comparison import compare
from domainmt.text.pair import Pair

_METRICS = {"bleu": "BLEU", "chrf": "chrF2"}


def measure(data: Path) -> list[Figure]:
    folder = data / "wmt22-en-de"
    references = _lines(folder / "reference.de")
    outputs = {file.stem: _lines(file) for file in sorted(folder.glob("system-*.de"))}
    with threadpool_limits(1):
        started = time.process_time()
        found = compare([Pair("", line) for line in references], outputs, next(iter(outputs)), "de")
        between = time.process_time()
        metrics = {"bleu": BLEU(references=[references]), "chrf": CHRF(references=[references])}
        _, peer = PairedTest(list(outputs.items()), metrics, None, "bs", n_samples=1000)()
        seconds, peer_seconds = between - started, time.process_time() - between

    both = [
        (scores[metric], peer[name][number])
        for number, scores in enumerate(found.overall.values())
        for metric, name in _METRICS.items()
    ]
    same = np.mean([abs(own.score - other.score) < 1e-9 for own, other in both])
    same_p = np.mean([own.p_value == other.p_value for own, other in both if other.p_value])
    return [
        Figure("bootstrap, seconds", seconds),
        Figure("bootstrap by sacreBLEU, seconds", peer_seconds),
        Figure("bootstrap, times sacreBLEU's speed", peer_seconds / seconds, 3),
        Figure("bootstrap, % of scores equal to sacreBLEU's", float(100 * same), 100),
        Figure("bootstrap, % of p-values equal to sacreBLEU's", float(100 * same_p)),
    ]


def _lines(file: Path) -> list[str]:
    return file.read_text(encoding="utf-8").removesuffix("\n").split("\n")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=SHARED)
    parser.add_argument("--json", action="store_true")
    given = parser.parse_args()
    report(measure(require(given.data)), given.json)
