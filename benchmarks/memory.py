"""What stored pairs give a model that was never trained on them, and what they cost.

python benchmarks/memory.py                  # test text; --part dev is where settings are chosen
python benchmarks/memory.py --rows million   # a memory of a million pairs
"""

import argparse
import random
import resource
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from corpora import SHARED, require
from releases import next_release
from reporting import Figure, report
from sacrebleu import corpus_bleu

from domainmt.corpus.reading import read_corpus
from domainmt.memory.store import Store
from domainmt.models.backbone import Backbone
from domainmt.text.pair import Pair
from domainmt.text.segment import Segment
from domainmt.translation.ensemble import Ensemble
from domainmt.translation.translator import Translator

DOMAINS = ("it", "koran", "law", "medical", "subtitles")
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


def million(part: str, data: Path) -> Texts:
    """The old releases, among pairs that are made of two real ones each."""
    (memory, wanted), rng = release(part, data), random.Random(0)
    parts = [pair for pair in memory + five_domains(part, data)[0] if len(pair.src) < 120]
    drawn = (rng.sample(parts, 2) for _ in range(1_000_000 - len(memory)))
    return [Pair(f"{a.src} {b.src}", f"{a.tgt} {b.tgt}") for a, b in drawn] + memory, wanted


ROWS: dict[str, Callable[[str, Path], Texts]] = {
    "release": release,
    "five-domains": five_domains,
    "unrelated": unrelated,
    "million": million,
}


def _aligned(stem: Path, label: str) -> list[Pair]:
    pairs = read_corpus([stem.with_suffix(".en"), stem.with_suffix(".de")], "en", "de")
    return [pair._replace(label=label) for pair in pairs]


def translated(translator: Translator, pairs: Sequence[Pair]) -> tuple[list[str], float]:
    translator.warm()
    started = time.perf_counter()
    texts = [each.text for each in translator.translate(Segment(pair.src) for pair in pairs)]
    return texts, time.perf_counter() - started


def measure(row: str, memory: list[Pair], pairs: list[Pair], model: Ensemble) -> Iterator[Figure]:
    started = time.perf_counter()
    store = Store.anew(memory)
    yield Figure(f"{row}: seconds to index {len(memory):,} pairs", time.perf_counter() - started)
    yield Figure(
        f"{row}: peak GB so far", resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    )
    plain, usual = translated(Translator(model), pairs)
    steered, seconds = translated(Translator(model, memory=store), pairs)
    yield Figure(f"{row}: speed with the memory, over that without", usual / seconds)
    for label in (None, *sorted({pair.label for pair in pairs if pair.label})):
        rows = [n for n, pair in enumerate(pairs) if label in (None, pair.label)]
        before, after = (
            corpus_bleu([texts[n] for n in rows], [[pairs[n].tgt for n in rows]]).score
            for texts in (plain, steered)
        )
        name = f"{row}, {label or 'all'} ({len(rows):,})"
        yield Figure(f"{name}: BLEU without", before)
        yield Figure(f"{name}: gain", after - before)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--rows", nargs="+", choices=ROWS, default=list(ROWS)[:3])
    parser.add_argument("--part", choices=("dev", "test"), default="test")
    parser.add_argument("--model", default="google-t5/t5-small")
    parser.add_argument("--sentences", type=int, help="At most so many a row, drawn at random.")
    parser.add_argument("--data", type=Path, default=SHARED)
    parser.add_argument("--json", action="store_true")
    options = parser.parse_args()
    model, figures = Ensemble.of(Backbone(options.model, "en", "de")), []
    for row in options.rows:
        memory, pairs = ROWS[row](options.part, require(options.data))
        if options.sentences and options.sentences < len(pairs):
            pairs = random.Random(0).sample(pairs, options.sentences)
        figures += measure(row, memory, pairs, model)
    report(figures, options.json)


if __name__ == "__main__":
    main()
