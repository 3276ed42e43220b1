"""Is a capped training set better chosen for variety than by hash? It needs `make repro` first.

Both sets have as many tokens, and so take as long. The varied one is chosen greedily: the pair
whose source has the most new words and word pairs for its length, weighted by how common they are.
"""

import argparse
import heapq
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from reporting import Figure, report

from domainmt.corpus.table import read_table
from domainmt.evaluation.comparison import compare
from domainmt.memory.index import terms_of, words_of
from domainmt.models.backbone import Backbone
from domainmt.pipeline.params import load_params
from domainmt.text.pair import Pair
from domainmt.text.segment import Segment
from domainmt.training.budget import total_updates
from domainmt.training.examples import Examples
from domainmt.training.loop import train
from domainmt.translation.ensemble import Ensemble
from domainmt.translation.translator import Translator

CHECKOUT = Path(__file__).resolve().parents[1]
ARTIFACTS = CHECKOUT / "artifacts"
COVERED = 0.5  # what a term is still worth once a chosen pair has it


def varied(pairs: Sequence[Pair], sizes: np.ndarray, room: int) -> Iterator[int]:
    terms = [terms_of(words_of(pair.src)) for pair in pairs]
    worth = {term: count**0.5 for term, count in Counter(t for own in terms for t in own).items()}
    waiting = [(-np.inf, row) for row in range(len(pairs))]
    while room > 0:
        _, row = heapq.heappop(waiting)
        cost = -sum(worth[term] for term in terms[row]) / sizes[row]
        if cost > waiting[0][0]:  # a pair's worth only falls, so an old one is an upper bound
            heapq.heappush(waiting, (cost, row))
            continue
        room -= sizes[row]
        worth.update((term, COVERED * worth[term]) for term in terms[row])
        yield row


def measure(work: Path) -> list[Figure]:
    backbone, recipe = (
        Backbone.open(ARTIFACTS / "backbone"),
        load_params(CHECKOUT / "params.yaml").baseline,
    )
    pairs, capped, dev = (
        list(read_table(ARTIFACTS / "corpus" / f"{name}.parquet"))
        for name in ("pairs", "train", "dev")
    )
    every, hashed, none = (Examples.encode(each, backbone.codec) for each in (pairs, capped, []))
    usable, sizes = [pairs[row] for row in every.rows], np.diff(every.bounds[:, ::2])[:, 0]
    chosen = [usable[row] for row in varied(usable, sizes, len(hashed.tokens))]
    sets = {"hash": hashed, "variety": Examples.encode(chosen, backbone.codec)}
    for name, examples in sets.items():
        trained = train(backbone, examples, none, recipe, total_updates(examples, recipe))
        trained.tuning.save(work / name)

    figures = [Figure(f"pairs, by {name}", len(examples)) for name, examples in sets.items()]
    for title, memory in (("no memory", None), ("with the memory", ARTIFACTS / "memory")):
        outputs = {}
        for name in sets:
            parts = work / "ensemble", Path(backbone.location), {}, "none"
            translator = Translator(
                Ensemble.assemble(*parts, shared=work / name, memory=memory), scored=True
            )
            outputs[name] = [t.text for t in translator.translate(Segment(p.src) for p in dev)]
        scores = compare(dev, outputs, "hash", "de").overall
        figures += (
            Figure(f"{title}: dev BLEU, by {name}", scores[name]["bleu"].score) for name in sets
        )
        figures.append(Figure(f"{title}: p", scores["variety"]["bleu"].p_value))
    return figures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--json", action="store_true")
    as_json = parser.parse_args().json
    with TemporaryDirectory() as work:
        report(measure(Path(work)), as_json)


if __name__ == "__main__":
    main()
