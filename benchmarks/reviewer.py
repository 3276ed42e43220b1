"""A simulated reviewer: the next release is translated in order, and each reference then learned.

python benchmarks/reviewer.py               # test text; --part dev is where settings are chosen
python benchmarks/reviewer.py --rows server # only the time that a server takes for a correction
"""

import argparse
import json
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import closing
from http.client import HTTPConnection
from pathlib import Path

import numpy as np
from rapidfuzz.distance import Levenshtein
from releases import next_release
from reporting import Figure, report
from sacrebleu import corpus_bleu
from serve import serving

from domainmt.memory.corrections import CorrectionLog
from domainmt.memory.store import Store
from domainmt.models.backbone import Backbone
from domainmt.text.pair import Pair
from domainmt.text.segment import Segment
from domainmt.translation.ensemble import Ensemble
from domainmt.translation.translator import Translator


def review(translator: Translator, pairs: Sequence[Pair], log: CorrectionLog) -> Iterator[str]:
    for pair in pairs:
        [translation] = translator.translate([Segment(pair.src)])
        yield translation.text
        log.learn([pair])


def scores(texts: Sequence[str], pairs: Sequence[Pair]) -> dict[str, float]:
    references = [pair.tgt for pair in pairs]
    edits = list(map(Levenshtein.distance, texts, references))
    return {
        "BLEU": corpus_bleu(texts, [references]).score,
        "edits for 100 characters": 100 * sum(edits) / sum(map(len, references)),
        "percent exactly right": 100 * edits.count(0) / len(edits),
    }


def quality(model: str, old: list[Pair], pairs: list[Pair], scratch: Path) -> Iterator[Figure]:
    ensemble, memory = Ensemble.of(Backbone(model, "en", "de")), Store.of(old)
    translations = Translator(ensemble, memory=memory).translate(Segment(p.src) for p in pairs)
    fixed = scores([translation.text for translation in translations], pairs)
    log = CorrectionLog.of_file(scratch / "reviewed.jsonl", "en", "de")
    learning = Translator(ensemble, memory=memory, corrections=log.current)
    learned = scores(list(review(learning, pairs, log)), pairs)
    for name in fixed:
        yield Figure(f"{name}, fixed memory", fixed[name])
        yield Figure(f"{name}, learning", learned[name])
    yield Figure(f"BLEU gained on {len(pairs):,} strings", learned["BLEU"] - fixed["BLEU"], 4)


def server(model: str, old: list[Pair], pairs: list[Pair], scratch: Path) -> Iterator[Figure]:
    """From the request to the answer, on a server that has learned the old releases already."""
    file, times = scratch / "served.jsonl", []
    stored = CorrectionLog.of_file(file, "en", "de").learn(old)
    options = "--model", model, "--src", "en", "--tgt", "de", "--learn", "--corrections", str(file)
    with serving(scratch, *options) as served, closing(HTTPConnection(served.address)) as client:
        for pair in pairs:
            body = json.dumps({"pairs": [{"src": pair.src, "tgt": pair.tgt}]}).encode()
            started = time.perf_counter()
            client.request("POST", "/memory", body, {"Content-Type": "application/json"})
            if "changed" not in (answer := json.load(client.getresponse())):
                sys.exit(f"error: the server refused a correction: {answer}")
            times.append(1000 * (time.perf_counter() - started))
    for name, share in (("median", 50), ("99th percentile", 99), ("longest", 100)):
        yield Figure(f"ms for a correction, {stored:,} stored: {name}", np.percentile(times, share))
    yield Figure("percent of corrections under 100 ms", 100 * np.mean(np.less(times, 100)), 99)


ROWS = {"quality": quality, "server": server}


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--rows", nargs="+", choices=ROWS, default=list(ROWS))
    parser.add_argument("--part", choices=("dev", "test"), default="test")
    parser.add_argument("--model", default="google-t5/t5-small")
    parser.add_argument("--sentences", type=int, help="Only the first so many.")
    parser.add_argument("--json", action="store_true")
    options = parser.parse_args()
    parts, figures = next_release(), []
    old, new = (
        [pair for pair in parts[name] if pair.src.strip() and pair.tgt.strip()]
        for name in ("memory", options.part)
    )
    with tempfile.TemporaryDirectory() as scratch:
        for row in options.rows:
            figures += ROWS[row](options.model, old, new[: options.sentences], Path(scratch))
    report(figures, options.json)


if __name__ == "__main__":
    main()
