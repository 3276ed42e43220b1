"""Complete the pipeline's MLflow run: every stage's figures, and the ensembles as models."""

from pathlib import Path

import numpy as np

from domainmt.corpus.correcting import VERSION
from domainmt.corpus.hashing import hash_column
from domainmt.evaluation.steps import best, can_serve
from domainmt.evaluation.systems import system_named
from domainmt.pipeline import paths
from domainmt.pipeline.context import Context
from domainmt.pipeline.inputs import stage_inputs
from domainmt.storage import digest, read_json, write_text
from domainmt.tracking.seen import hashes_name

_NEXT = """\
Next, with the environment active (in the checkout: source .venv/bin/activate):
  domainmt report       open the report
  domainmt promote      make the best system the champion
  echo "Your order has been cancelled." | domainmt translate
  domainmt ui           compare runs in MLflow
"""


def run(context: Context) -> None:
    params, parent = context.params, context.run.parent
    systems: tuple[str, ...] = params.systems
    for stage, inputs in stage_inputs().items():
        if stage != context.name:
            parent.adopt(stage, inputs, read_json(paths.metrics_file(stage)))

    dev = read_json(paths.metrics_file("evaluate"))["dev"]
    winner = best({name: dev[name]["bleu"] for name in systems}, can_serve)
    # The untouched backbone is large, and is worth keeping only where nothing beats it.
    servable = {
        name: paths.ENSEMBLES / name
        for name in systems
        if can_serve(system_named(name)) and (system_named(name).on_baseline or name == winner)
    }
    parent.log_ensembles(servable, params.decode)
    for hashes, name in {hashes_name(name): name for name in servable}.items():
        table = paths.PAIRS if system_named(name).memory else paths.part_table("train")
        np.save(context.scratch / hashes, np.unique(hash_column(table, "src")))
        parent.log_files(context.scratch / hashes)
    for name in systems:
        experts = paths.EXPERTS / name
        if not can_serve(system_named(name)) and experts.exists():
            parent.log_files(experts, f"experts/{name}")
        parent.log_files(paths.TRANSLATIONS / name / "dev.jsonl", f"translations/{name}")
    parent.log_files(paths.COMPARISON, "comparison")
    parent.log_files(paths.REPORT, "report")
    for file in (paths.PARAMS, paths.way_to_root() / paths.DATA_RECORD, Path("dvc.lock")):
        if file.exists():
            parent.log_files(file, "project")
    general = paths.COMPARISON / f"{paths.GENERAL_TEST}.txt"
    if general.exists():
        parent.set_tags({paths.GENERAL_TEST: digest(paths.part_table(paths.GENERAL_TEST))})
    if (corrections := paths.IMPORTED / VERSION).exists():
        parent.set_tags({"corrections": corrections.read_text()})
    parent.set_tags({"dev": digest(paths.part_table("dev"))})  # last: it marks the run complete

    summary = (paths.COMPARISON / "test.txt").read_text(encoding="utf-8")
    if general.exists():
        summary += f"\nGeneral test results\n\n{general.read_text(encoding='utf-8')}"
    write_text(paths.SUMMARY, f"Test results\n\n{summary}\n{_NEXT}")
    print("\n" + paths.SUMMARY.read_text(encoding="utf-8"))
