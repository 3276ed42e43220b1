"""Index every clean pair, whatever the cap on training, if a system ends in -memory."""

from domainmt.corpus.table import read_table
from domainmt.evaluation.systems import system_named
from domainmt.memory.folder import write_stores
from domainmt.pipeline.context import Context, Metrics
from domainmt.pipeline.paths import HELD_OUT_PAIRS, MEMORY, PAIRS
from domainmt.storage import atomic


def run(context: Context) -> Metrics:
    wanted = any(system_named(name).memory for name in context.params.systems)
    train, held_out = (read_table(table) if wanted else () for table in (PAIRS, HELD_OUT_PAIRS))
    with atomic(MEMORY) as folder:
        return write_stores(train, held_out, folder)
