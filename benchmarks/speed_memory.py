"""The default run's systems with a memory, on their test text, beside CTranslate2 with none.

Our time includes routing, finding the pairs, their states and the checks. CTranslate2's is that of
its search alone. Loading models is timed for neither.
"""

import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any
from unittest import mock

from reporting import Figure
from translate import Timed, on_ctranslate2

from domainmt.corpus.table import read_table
from domainmt.engines.native import engine, network, output, stepping
from domainmt.evaluation.metrics import bleu_metric
from domainmt.memory import retrieval
from domainmt.text.segment import Segment
from domainmt.translation.ensemble import Ensemble
from domainmt.translation.translator import Translator

ARTIFACTS = Path(__file__).parents[1] / "artifacts"
SYSTEMS = ("concat-cont-memory", "routed-document-memory")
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


def measure() -> list[Figure]:
    dev, test = (list(read_table(ARTIFACTS / "corpus" / f"{p}.parquet")) for p in ("dev", "test"))
    first, segments = ([Segment(pair.src, pair.doc) for pair in part] for part in (dev[::10], test))
    runs = {}
    for name in SYSTEMS:
        ensemble = Ensemble.load(ARTIFACTS / "ensembles" / name)
        translator = Translator(ensemble, scored=True, loaded=None)
        translator.warm()
        list(translator.translate(first))  # the checks' tables are loaded, and a retry's layer
        retrieval._sentences.cache_clear()
        started = time.perf_counter()
        runs[name] = Timed(list(translator.translate(segments)), time.perf_counter() - started)
    peer = runs["CTranslate2"] = on_ctranslate2(ensemble, [pair.src for pair in test])
    metric, figures = bleu_metric("de", [pair.tgt for pair in test]), []
    for name, run in runs.items():
        bleu = metric.corpus_score([each.text for each in run.translations], None).score
        figures.append(Figure(f"own text, {name}: sentences a second", len(test) / run.seconds))
        figures.append(Figure(f"own text, {name}: BLEU", bleu))
    held = share_with_the_gil(translator, segments[::4])
    return [
        *figures,
        *(
            Figure(f"{name}: times CTranslate2", peer.seconds / runs[name].seconds, 1)
            for name in SYSTEMS
        ),
        Figure("% of the search's time without the GIL", 100 * (1 - held), 90),
    ]
