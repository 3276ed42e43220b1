"""The default run's champion on its test text, beside CTranslate2 in int8 with no memory.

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
from translate import on_ctranslate2

from domainmt.corpus.table import read_table
from domainmt.engines.native import engine, network, output, stepping
from domainmt.evaluation.metrics import bleu_metric
from domainmt.text.segment import Segment
from domainmt.translation.ensemble import Ensemble
from domainmt.translation.translator import Translator

ARTIFACTS = Path(__file__).parents[1] / "artifacts"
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
    pairs = list(read_table(ARTIFACTS / "corpus" / "test.parquet"))
    ensemble = Ensemble.load(ARTIFACTS / "ensembles" / "routed-document-memory")
    translator = Translator(ensemble, scored=True, loaded=None)
    segments = [Segment(pair.src, pair.doc) for pair in pairs]
    translator.warm()
    started = time.perf_counter()
    ours = list(translator.translate(segments))
    seconds = time.perf_counter() - started
    peer = on_ctranslate2(ensemble, [pair.src for pair in pairs])
    metric = bleu_metric("de", [pair.tgt for pair in pairs])
    bleu, peer_bleu = (
        metric.corpus_score([each.text for each in found], None).score
        for found in (ours, peer.translations)
    )
    held = share_with_the_gil(translator, segments[::3])
    return [
        Figure("with the memory: sentences a second", len(pairs) / seconds),
        Figure("with the memory: BLEU", bleu),
        Figure("CTranslate2 on that text: sentences a second", len(pairs) / peer.seconds),
        Figure("CTranslate2 on that text: BLEU", peer_bleu),
        Figure("with the memory: times CTranslate2", peer.seconds / seconds, 1),
        Figure("% of the search's time without the GIL", 100 * (1 - held), 90),
    ]
