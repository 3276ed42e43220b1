"""Clean the corpus, and split it into train, dev and test."""

import logging

from domainmt.corpus.prepare import prepare
from domainmt.pipeline.context import Context, Metrics
from domainmt.pipeline.paths import CORPUS, FILE_RECORD, GENERAL, HELD_OUT, IMPORTED
from domainmt.storage import atomic

log = logging.getLogger(__name__)


def run(context: Context) -> Metrics:
    params = context.params
    tables = {part: IMPORTED / f"{part}.parquet" for part in (*HELD_OUT, *GENERAL)}
    own = {part: table for part, table in tables.items() if table.exists()}
    with atomic(CORPUS) as folder:
        folder.mkdir()
        src, tgt = params.languages.src, params.languages.tgt
        corpus = IMPORTED / "train.parquet"
        counts = prepare(corpus, folder, src, tgt, params.clean, params.split, FILE_RECORD, **own)
    sizes = ", ".join(f"{part} {size['pairs']:,}" for part, size in counts["parts"].items())
    log.info("Kept %s of %s pairs: %s.", f"{counts['kept']:,}", f"{counts['read']:,}", sizes)
    return counts
