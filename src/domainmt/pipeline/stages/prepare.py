"""Clean the corpus, and split it into train, dev and test."""

import logging

import numpy as np

from domainmt.corpus.correcting import apply_corrections
from domainmt.corpus.keeping import held_out_sources, restore_parts
from domainmt.corpus.prepare import prepare
from domainmt.pipeline.context import Context, Metrics
from domainmt.pipeline.paths import AUDIT, CORPUS, FILE_RECORD, GENERAL, HELD_OUT, IMPORTED
from domainmt.storage import atomic

log = logging.getLogger(__name__)


def run(context: Context) -> Metrics:
    params = context.params
    tables = {part: IMPORTED / f"{part}.parquet" for part in (*HELD_OUT, *GENERAL)}
    own = {part: table for part, table in tables.items() if table.exists()}
    with atomic(CORPUS) as folder:
        folder.mkdir()
        src, tgt = params.languages.src, params.languages.tgt
        corpus, clean, split = IMPORTED / "train.parquet", params.clean, params.split
        scored = held_out_sources(CORPUS) if split.keep else None
        counts = prepare(
            corpus, folder, src, tgt, clean, split, FILE_RECORD, np.load(AUDIT), scored, **own
        )
        if changed := apply_corrections(IMPORTED, folder, (src, tgt), clean):
            counts["corrections"] = changed
            log.info(
                "Corrections: %(added)d new, %(removed)d gone, %(held_out)d held out.", changed
            )
        if split.keep:
            counts["new_in_train"] = round(restore_parts(CORPUS, folder), 4)
    sizes = ", ".join(f"{part} {size['pairs']:,}" for part, size in counts["parts"].items())
    log.info("Kept %s of %s pairs: %s.", f"{counts['kept']:,}", f"{counts['read']:,}", sizes)
    return counts
