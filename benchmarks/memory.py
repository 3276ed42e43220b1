"""What stored pairs give a model that was never trained on them, and what they cost.

python benchmarks/memory.py                  # test text; --part dev is where settings are chosen
python benchmarks/memory.py --rows million   # a memory of a million pairs
python benchmarks/memory.py --fit            # the default weights of the estimate of quality
"""

import argparse
import random
import resource
import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path

import numpy as np
from corpora import SHARED, require
from releases import next_release
from reporting import Figure, report

from domainmt.corpus.reading import read_corpus
from domainmt.evaluation.counting import count
from domainmt.evaluation.estimates import by_fifths, rank_correlation
from domainmt.evaluation.metrics import scores_of
from domainmt.evaluation.significance import Bootstrap, estimate_groups
from domainmt.memory.store import Store
from domainmt.models.backbone import Backbone
from domainmt.text.pair import Pair
from domainmt.text.segment import Segment, Translation
from domainmt.translation.ensemble import Ensemble
from domainmt.translation.fitting import evidence
from domainmt.translation.quality import Estimator
from domainmt.translation.translator import Translator

DOMAINS = ("it", "koran", "law", "medical", "subtitles")
GAINS = {("release", "all"): 10.0, ("five-domains", "all"): 7.0}  # the targets
SPEEDS = {"million": 0.25}
Texts = tuple[list[Pair], list[Pair]]  # the memory, and what is translated


def release(part: str, _: Path) -> Texts:
    parts = next_release()
    return parts["memory"], parts[part]


def five_domains(part: str, data: Path) -> Texts:
    """Dev is the start of each training file. The memory has no source that is translated."""
    memory, wanted = [], []
    for label in DOMAINS:
        train, test = (
            _aligned(data / "five-domains" / label / name, label) for name in ("train", "test")
        )
        memory += train
        wanted += train[:100] if part == "dev" else test
    sources = {pair.src for pair in wanted}
    return [pair for pair in memory if pair.src not in sources], wanted


def unrelated(part: str, data: Path) -> Texts:
    """General text, with a memory of software."""
    if part == "dev":
        general = list(read_corpus([data / "documents" / "news.tsv"], "en", "de"))
    else:
        sides = (data / "wmt22-en-de" / name for name in ("source.en", "reference.de"))
        general = list(map(Pair, *(file.read_text("utf-8").splitlines() for file in sides)))
    return next_release()["memory"], [pair._replace(label=None) for pair in general]


def padded(size: int, part: str, data: Path) -> Texts:
    """The old releases, among pairs that are made of two real ones each."""
    (memory, wanted), rng = release(part, data), random.Random(0)
    parts = [pair for pair in memory + five_domains(part, data)[0] if len(pair.src) < 120]
    drawn = (rng.sample(parts, 2) for _ in range(size - len(memory)))
    return [Pair(f"{a.src} {b.src}", f"{a.tgt} {b.tgt}") for a, b in drawn] + memory, wanted


ROWS: dict[str, Callable[[str, Path], Texts]] = {
    "release": release,
    "five-domains": five_domains,
    "unrelated": unrelated,
    "30000": partial(padded, 30_000),
    "million": partial(padded, 1_000_000),
}


def _aligned(stem: Path, label: str) -> list[Pair]:
    pairs = read_corpus([stem.with_suffix(".en"), stem.with_suffix(".de")], "en", "de")
    return [pair._replace(label=label) for pair in pairs]


def translated(translator: Translator, pairs: Sequence[Pair]) -> tuple[list[Translation], float]:
    translator.warm()
    started = time.process_time()
    done = list(translator.translate(Segment(pair.src) for pair in pairs))
    return done, time.process_time() - started


def measure(row: str, memory: list[Pair], pairs: list[Pair], model: Ensemble) -> Iterator[Figure]:
    started = time.process_time()
    store = Store.anew(memory)
    yield Figure(
        f"{row}: CPU seconds to index {len(memory):,} pairs", time.process_time() - started
    )
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    yield Figure(f"{row}: peak GB so far", peak)
    plain, usual = translated(Translator(model), pairs)
    steered, seconds = translated(Translator(model, memory=store), pairs)
    yield Figure(
        f"{row}: speed with the memory, over that without", usual / seconds, SPEEDS.get(row, 0.5)
    )

    outputs = {"plain": [t.text for t in plain], "steered": [t.text for t in steered]}
    counted = count([pair._replace(doc=None) for pair in pairs], outputs, "de")
    groups = {"all": np.arange(len(pairs))} | counted.domains()
    for label, rows in groups.items():
        [found] = estimate_groups(
            counted.systems, "plain", counted.units, {0: rows}, Bootstrap()
        ).values()
        name, target = f"{row}, {label} ({len(rows):,})", GAINS.get((row, label), -0.3)
        yield Figure(f"{name}: BLEU without", found["plain"]["bleu"].score)
        yield Figure(f"{name}: gain", found["steered"]["bleu"].gain, target)
        if label == "all":
            yield Figure(f"{name}: p", found["steered"]["bleu"].p_value)

    rated = [n for n, each in enumerate(steered) if each.quality is not None]
    estimates = np.array([steered[n].quality for n in rated])
    chrf = scores_of("chrf", counted.systems["steered"]["chrf"])[rated]
    exact = np.array([steered[n].text == pairs[n].tgt for n in rated])
    best, *rest = (fifth.exact for fifth in by_fifths(estimates, chrf, exact))
    yield Figure(f"{row}: quality's Spearman with chrF", rank_correlation(estimates, chrf), 0.6)
    yield Figure(f"{row}: exactly right, best fifth over the rest", best / np.mean(rest), 3)


def default_estimator(rows: Sequence[str], data: Path, model: Ensemble) -> Estimator:
    found, chrf = [], []
    for row in rows:
        memory, pairs = ROWS[row]("dev", data)
        pairs = pairs[:: len(pairs) // 250]
        for store in (None, Store.anew(memory)):
            done, _ = translated(Translator(model, memory=store), pairs)
            signs, scores = evidence(pairs, done, "de")
            found += signs
            chrf += scores.tolist()
    return Estimator.fit(found, np.array(chrf))


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--rows", nargs="+", choices=ROWS, default=list(ROWS)[:3])
    parser.add_argument("--part", choices=("dev", "test"), default="test")
    parser.add_argument("--model", default="google-t5/t5-small")
    parser.add_argument("--sentences", type=int, help="At most so many a row, drawn at random.")
    parser.add_argument("--data", type=Path, default=SHARED)
    parser.add_argument("--fit", action="store_true")
    parser.add_argument("--json", action="store_true")
    options = parser.parse_args()
    model, figures = Ensemble.of(Backbone(options.model, "en", "de")), []
    if options.fit:
        print(default_estimator(options.rows, require(options.data), model).weights)
        return
    for row in options.rows:
        memory, pairs = ROWS[row](options.part, require(options.data))
        if options.sentences and options.sentences < len(pairs):
            pairs = random.Random(0).sample(pairs, options.sentences)
        figures += measure(row, memory, pairs, model)
    report(figures, options.json)


if __name__ == "__main__":
    main()
