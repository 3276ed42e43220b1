"""The default run's systems with a memory, on their test text, beside CTranslate2 with none.

Our time includes routing, finding the pairs, their states and the checks. CTranslate2's is that of
its search alone. Loading models is timed for neither. They take turns, as a machine's speed drifts.
"""

import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from pathlib import Path
from statistics import median
from typing import Any
from unittest import mock

from reporting import Figure
from translate import Timed, on_ctranslate2

from domainmt.corpus.table import read_table
from domainmt.engines.native import engine, network, output, stepping
from domainmt.evaluation.metrics import bleu_metric
from domainmt.memory import retrieval
from domainmt.text.pair import Pair
from domainmt.text.segment import Segment
from domainmt.translation.ensemble import Ensemble
from domainmt.translation.translator import Translator

ARTIFACTS = Path(__file__).parents[1] / "artifacts"
SYSTEMS = ("concat-cont-memory", "routed-document-memory")
PEER, TURNS = "CTranslate2", 3
FREE_OF_THE_GIL = {
    network: ("_run", "_remember"),
    stepping: ("gather", "advance"),
    output: ("product",),
}


def share_with_the_gil(translator: Translator, segments: Sequence[Segment]) -> float:
    """Of the time in the search's steps, on one core, the share outside their compiled calls."""
    stepping_time, compiled_time = [], []

    def timed(function: Callable[..., Any], times: list[float]) -> Callable[..., Any]:
        def call(*arguments: Any) -> Any:
            nonlocal inside
            started, outermost = time.perf_counter(), times is stepping_time
            inside |= outermost
            result = function(*arguments)
            times.append(inside * (time.perf_counter() - started))
            inside &= not outermost
            return result

        return call

    inside = False
    translator.warm()
    with ExitStack() as stack:
        stack.enter_context(mock.patch("domainmt.compute.hardware.cores", lambda: 1))
        watched = [
            (owner, name, compiled_time)
            for owner, names in FREE_OF_THE_GIL.items()
            for name in names
        ]
        for owner, name, times in (*watched, (engine._Batch, "advance", stepping_time)):
            stack.enter_context(mock.patch.object(owner, name, timed(getattr(owner, name), times)))
        list(translator.translate(segments))
    return 1 - sum(compiled_time) / sum(stepping_time)


def ours(ensemble: Ensemble, dev: Sequence[Pair], test: Sequence[Pair]) -> Timed:
    """By a new translator, which knows no stored pair's states yet."""
    translator = Translator(ensemble, scored=True, loaded=None)
    translator.warm()
    # The checks' tables are loaded, and a retry's layer.
    list(translator.translate(Segment(pair.src, pair.doc) for pair in dev[::20]))
    retrieval._sentences.cache_clear()
    started = time.perf_counter()
    done = list(translator.translate(Segment(pair.src, pair.doc) for pair in test))
    return Timed(done, time.perf_counter() - started)


def measure() -> list[Figure]:
    dev, test = (list(read_table(ARTIFACTS / "corpus" / f"{p}.parquet")) for p in ("dev", "test"))
    ensembles = {name: Ensemble.load(ARTIFACTS / "ensembles" / name) for name in SYSTEMS}
    first, runs = ensembles[SYSTEMS[0]], defaultdict[str, list[Timed]](list)
    for _ in range(TURNS):
        for name, ensemble in ensembles.items():
            runs[name].append(ours(ensemble, dev, test))
        runs[PEER].append(on_ctranslate2(first, [pair.src for pair in test]))
    metric, figures = bleu_metric("de", [pair.tgt for pair in test]), []
    for name, turns in runs.items():
        rate = TURNS * len(test) / sum(turn.seconds for turn in turns)
        bleu = metric.corpus_score([each.text for each in turns[0].translations], None).score
        figures += [Figure(f"{name}: sentences a second", rate), Figure(f"{name}: BLEU", bleu)]
    for name in SYSTEMS:
        ratios = [
            peer.seconds / own.seconds for peer, own in zip(runs[PEER], runs[name], strict=True)
        ]
        figures.append(Figure(f"{name}: times {PEER}", median(ratios), 1))
        figures.append(Figure(f"{name}: times {PEER}, in its worst turn", min(ratios)))
    some = [Segment(pair.src, pair.doc) for pair in test[::4]]
    held = share_with_the_gil(Translator(first, scored=True), some)
    return [*figures, Figure("% of the search's time without the GIL", 100 * (1 - held), 90)]
