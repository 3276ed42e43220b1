"""Translate the held-out texts with one system, just as `domainmt translate` would."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import cycle, islice

import numpy as np

from domainmt.corpus.table import count_rows, read_table
from domainmt.evaluation.systems import system_named
from domainmt.pipeline.context import Context, Metrics
from domainmt.pipeline.paths import CLUSTERS, ENSEMBLES, HELD_OUT, SCORED, TRANSLATIONS, part_table
from domainmt.pipeline.remembering import stage_memo
from domainmt.progress import progress
from domainmt.storage import atomic
from domainmt.text.segment import Translation
from domainmt.translation.ensemble import Ensemble
from domainmt.translation.outputs import write_outputs
from domainmt.translation.shards import ShardTranslator, shards


def run(context: Context) -> Metrics:
    system, params = context.system, context.params
    sizes = {part: size for part in SCORED if (size := count_rows(part_table(part)))}
    work = ShardTranslator(ENSEMBLES / system, params.decode, params.ensemble.loaded, stage_memo())
    tasks = (
        shard
        for part in sizes
        for shard in shards(read_table(part_table(part)), _given_clusters(system, part))
    )
    engines: set[str] = set()

    def translated() -> Iterator[Translation]:
        with progress("translating", "sentences", total=sum(sizes.values())) as bar:
            for translations, used in context.spread(work, tasks):
                engines.update(used)
                bar.update(len(translations))
                yield from translations

    stream, metrics = translated(), {part: Counter(sentences=n) for part, n in sizes.items()}
    with atomic(TRANSLATIONS / system) as folder:
        for part, size in sizes.items():
            write_outputs(folder / f"{part}.jsonl", _counted(islice(stream, size), metrics[part]))
        next(stream, None)  # which lets the workers go
    context.run.set_tags({"engine": "; ".join(sorted(engines))})
    return metrics


def _given_clusters(system: str, part: str) -> Iterable[int] | None:
    """General text has no known label, and is dealt out in turn among random experts."""
    if system_named(system).routing != "given":
        return None
    if part in HELD_OUT:
        return iter(np.load(CLUSTERS / system / f"{part}.npy", "r"))
    experts = Ensemble.load(ENSEMBLES / system).expert_digests
    return cycle(sorted(experts) if experts and system_named(system).parts == "chance" else [-1])


def _counted(translations: Iterable[Translation], counts: Counter[str]) -> Iterator[Translation]:
    for each in translations:
        counts["repaired"] += each.repaired
        counts["fallback"] += each.fallback
        counts["strange"] += each.reason == "strange"
        counts["in_parts"] += each.part is not None
        yield each
