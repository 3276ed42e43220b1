"""Index every clean pair, for the systems that end in -memory. With none, this needs no torch."""

from collections.abc import Iterator, Set
from itertools import chain
from pathlib import Path

from domainmt.corpus.table import read_table, write_table
from domainmt.evaluation.systems import system_named
from domainmt.memory.folder import write_stores
from domainmt.pipeline.context import Context, Metrics
from domainmt.pipeline.paths import BASELINE, HELD_OUT_PAIRS, MEMORY, PAIRS
from domainmt.storage import atomic
from domainmt.text.pair import Pair


def run(context: Context) -> Metrics:
    wanted = any(system_named(name).memory for name in context.params.systems)
    dropped = _audited() if wanted else []
    left_out = {pair[:2] for pair in dropped}
    train, held_out = (
        _kept(table, left_out) if wanted else () for table in (PAIRS, HELD_OUT_PAIRS)
    )
    with atomic(MEMORY) as folder:
        write_table(dropped, folder / "dropped.parquet")
        return {**write_stores(train, held_out, folder / "stores"), "dropped": len(dropped)}


def _audited() -> list[Pair]:
    from domainmt.engines.choice import trial_engine
    from domainmt.memory.audit import outranked, rival_translations
    from domainmt.models.backbone import Backbone

    # No source is in both tables, so held-out text decides nothing about a training pair.
    rivals = rival_translations(lambda: chain(read_table(PAIRS), read_table(HELD_OUT_PAIRS)))
    if not rivals:
        return []
    baseline = Backbone.open(BASELINE)
    return outranked(rivals, trial_engine(baseline, baseline.load_model()), baseline.codec)


def _kept(table: Path, left_out: Set[tuple[str, str]]) -> Iterator[Pair]:
    return (pair for pair in read_table(table) if pair[:2] not in left_out)
