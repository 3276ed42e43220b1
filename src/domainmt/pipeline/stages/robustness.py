"""The robustness experiment, with the corpus's labels as its domains."""

import logging
from collections.abc import Iterator
from dataclasses import replace

from domainmt.corpus.table import read_table
from domainmt.models.backbone import Backbone
from domainmt.pipeline.context import Context, Metrics
from domainmt.pipeline.monolingual import monolingual_documents
from domainmt.pipeline.paths import (
    BACKBONE,
    DENOISED,
    PARTS,
    ROBUSTNESS,
    TOPICS,
    part_table,
)
from domainmt.storage import atomic, write_metadata
from domainmt.studies.robustness.analyses import analyse
from domainmt.studies.robustness.design import Start
from domainmt.studies.robustness.domains import Domains
from domainmt.studies.robustness.experiment import run_experiment
from domainmt.studies.robustness.model_store import ModelStore
from domainmt.studies.robustness.results import Results, score
from domainmt.topics.model import TopicModel

log = logging.getLogger(__name__)

_FORMAT = 1


def run(context: Context) -> Metrics:
    params, design = context.params, context.params.robustness
    train, dev, test = (read_table(part_table(part)) for part in PARTS)
    domains = Domains.cut(train, dev, test, design)
    starts: dict[Start, Backbone] = {"backbone": Backbone.open(BACKBONE)}
    starts |= {kind: Backbone.open(DENOISED / kind) for kind in design.denoised}
    store = ModelStore(context.scratch, starts, domains, design, params.scratch, params.decode)
    outputs = run_experiment(store, lambda system: log.info("%s is done.", system))
    tests = {name: domains.parts["test"][name] for name in domains.names}
    results = score(tests, outputs, params.languages.tgt, params.evaluate)
    if design.denoised:
        documents = monolingual_documents(params)
        analyses = analyse(domains, documents, TopicModel.load(TOPICS), starts["backbone"].codec)
        results = replace(results, analyses=analyses)
    with atomic(ROBUSTNESS) as folder:
        results.save(folder / "results.json")
        fields = {"domains": domains.names, **outputs._asdict()}
        write_metadata(folder / "translations.json", _FORMAT, fields)
    context.run.log_files(ROBUSTNESS / "results.json")
    # The report depends on this table: DVC would refuse artifacts/robustness while it is missing.
    context.write_plot(("system", "trained_on", "tested_on", "bleu", "p"), _cells(results))
    return _metrics(results)


def _cells(results: Results) -> Iterator[tuple[object, ...]]:
    for table, rows in ((results.grid, results.domains), (results.left_out, ["the others"])):
        for system, scores in table.scores.items() if table else ():
            for trained, cells in zip(rows, scores["bleu"].cells, strict=True):
                for tested, cell in zip(results.domains, cells, strict=True):
                    p_value = cell.p_value and round(cell.p_value, 4)
                    yield system, trained, tested, round(cell.score, 2), p_value


def _metrics(results: Results) -> Metrics:
    return {
        name: {
            system: {
                f"{metric}_{part}": round(mean.score, 2)
                for metric, own in scores.items()
                for part, mean in own.means.items()
            }
            for system, scores in table.scores.items()
        }
        for name, table in (("one_domain", results.grid), ("leave_one_out", results.left_out))
        if table
    }
