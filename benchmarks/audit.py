"""How many planted misalignments the audit catches, and how many other pairs it drops.

python benchmarks/audit.py    # after `make repro`, which fetches the checkout's corpus
"""

import argparse
import random
import tempfile
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
from corpora import SHARED, require
from memory import five_domains
from reporting import Figure, report

from domainmt.corpus.fates import FATES
from domainmt.corpus.reading import read_corpus
from domainmt.corpus.table import write_table
from domainmt.memory.audit import audit
from domainmt.memory.scoring import PairScorer
from domainmt.text.pair import Pair

PLANTED = 0.02  # of the pairs, for each kind


def planted(pairs: list[Pair], seed: int) -> tuple[list[Pair], np.ndarray]:
    """Some get the translation of any pair of their label, and some that of the next."""
    rng, by_label = random.Random(seed), dict[str | None, list[Pair]]()
    for pair in pairs:
        by_label.setdefault(pair.label, []).append(pair)
    spoiled, kinds = [], []
    for pair, following in zip(pairs, [*pairs[1:], pairs[0]], strict=True):
        others = {"any": rng.choice(by_label[pair.label]), "next": following, "own": pair}
        [kind] = rng.choices(list(others), [PLANTED, PLANTED, 1 - 2 * PLANTED])
        spoiled.append(pair._replace(tgt=others[kind].tgt))
        kinds.append("own" if spoiled[-1] == pair else kind)
    return spoiled, np.array(kinds)


def measure(name: str, pairs: list[Pair], model: str, seed: int) -> Iterator[Figure]:
    spoiled, kinds = planted(pairs, seed)
    with tempfile.TemporaryDirectory() as folder:
        write_table(spoiled, table := Path(folder) / "pairs.parquet")
        started = time.process_time()
        fates = audit(table, "en", "de", partial(map, PairScorer(model, "en", "de")))
    yield Figure(f"{name}: pairs a CPU second", len(pairs) / (time.process_time() - started))
    dropped, own = fates != FATES.index("train"), kinds == "own"
    yield Figure(f"{name}: % caught, of any pair's", 100 * dropped[kinds == "any"].mean(), 90)
    yield Figure(f"{name}: % caught, of the next pair's", 100 * dropped[kinds == "next"].mean(), 90)
    for rule in ("misaligned", "wrong_language", "conflicting"):
        lost = 100 * np.mean(fates[own] == FATES.index(rule))
        yield Figure(f"{name}: % of the rest dropped as {rule}", lost)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--model", default="google-t5/t5-small")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--data", type=Path, default=SHARED)
    parser.add_argument("--json", action="store_true")
    options = parser.parse_args()
    corpora = {
        "catalogs": list(read_corpus([Path(__file__).parents[1] / "data"], "en", "de")),
        "five-domains": five_domains("test", require(options.data))[0],
    }
    figures = [
        figure
        for name, pairs in corpora.items()
        for figure in measure(name, pairs, options.model, options.seed)
    ]
    report(figures, options.json)


if __name__ == "__main__":
    main()
