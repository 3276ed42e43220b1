"""The import stage: the user's files and the reviewers' corrections become tables."""

import logging
from pathlib import Path

from domainmt.corpus.correcting import FORGOTTEN, LEARNED, VERSION
from domainmt.corpus.reading import Tally, read_corpus
from domainmt.corpus.table import write_table
from domainmt.memory.journal import ProjectJournal, read_ledger
from domainmt.pipeline.context import Context, Metrics
from domainmt.pipeline.paths import GENERAL, IMPORTED, PARTS
from domainmt.storage import atomic, write_json, write_text
from domainmt.text.pair import Pair

log = logging.getLogger(__name__)


def run(context: Context) -> Metrics:
    languages, data, metrics = context.params.languages, context.params.data, {}
    with atomic(IMPORTED) as folder:
        for part in (*PARTS, *GENERAL):
            if paths := getattr(data, part):
                tally = Tally()
                pairs = read_corpus(
                    paths, languages.src, languages.tgt, tally, encoding=data.encoding
                )
                write_table(pairs, folder / f"{part}.parquet")
                tally.report()
                counts = tally.as_dict()
                write_json(folder / f"{part}.json", counts)
                metrics[part] = {key: counts[key] for key in ("read", "kept", "skipped")}
        return metrics | _import_corrections(languages.src, languages.tgt, folder)


def _import_corrections(src: str, tgt: str, folder: Path) -> dict[str, dict[str, int]]:
    """Only those that DVC tracks, so that an old commit gives what it gave then."""
    journal = ProjectJournal(Path())
    ledger = read_ledger(journal.shared(), src, tgt)
    if ledger.version != read_ledger(journal.files(), src, tgt).version:
        log.warning(
            "warning: DVC has restored an older corrections/, which this run uses. "
            "`domainmt learn` adds the later corrections again."
        )
    if not ledger.version:
        return {}
    write_text(folder / VERSION, ledger.version)
    learned = (Pair(pair.src, pair.tgt) for pair in ledger.learned())
    forgotten = (Pair(*keys) for keys in sorted(ledger.forgotten()))
    counts = write_table(learned, folder / LEARNED), write_table(forgotten, folder / FORGOTTEN)
    return {"corrections": dict(zip(("learned", "forgotten"), counts, strict=True))}
