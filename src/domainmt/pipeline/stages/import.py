"""The import stage: the user's files become tables."""

from domainmt.corpus.reading import Tally, read_corpus
from domainmt.corpus.table import write_table
from domainmt.pipeline.context import Context, Metrics
from domainmt.pipeline.paths import GENERAL, IMPORTED, PARTS
from domainmt.storage import atomic, write_json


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
    return metrics
