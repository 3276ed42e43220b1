"""Index every clean pair, whatever the cap on training, if a system ends in -memory."""

from collections.abc import Iterator
from pathlib import Path

from domainmt.corpus.table import read_table, write_table
from domainmt.evaluation.systems import system_named
from domainmt.memory.audit import ambiguous_sources
from domainmt.memory.folder import write_stores
from domainmt.pipeline.context import Context, Metrics
from domainmt.pipeline.paths import HELD_OUT_PAIRS, MEMORY, PAIRS
from domainmt.storage import atomic
from domainmt.text.pair import Pair, exact_key


def run(context: Context) -> Metrics:
    wanted = any(system_named(name).memory for name in context.params.systems)

    def pairs(*tables: Path) -> Iterator[Pair]:
        return (pair for table in tables if wanted for pair in read_table(table))

    # No source is in both tables, so held-out text decides nothing about a training pair.
    ambiguous = ambiguous_sources(lambda: pairs(PAIRS, HELD_OUT_PAIRS))
    train, held_out = (
        (pair for pair in pairs(table) if exact_key(pair.src) not in ambiguous)
        for table in (PAIRS, HELD_OUT_PAIRS)
    )
    dropped = (pair for pair in pairs(PAIRS, HELD_OUT_PAIRS) if exact_key(pair.src) in ambiguous)
    with atomic(MEMORY) as folder:
        counts = write_stores(train, held_out, folder / "stores")
        return counts | {"dropped": write_table(dropped, folder / "dropped.parquet")}
