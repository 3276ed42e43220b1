"""Complete the pipeline's MLflow run: every stage's figures, and the ensembles as models."""

from pathlib import Path

from domainmt.stages import layout
from domainmt.stages.context import Context
from domainmt.stages.inputs import stage_inputs
from domainmt.storage import digest, read_json, write_text
from domainmt.systems import system_named

_NEXT = """\
Next, with the environment active (in the checkout: source .venv/bin/activate):
  domainmt report       open the report
  domainmt promote      make the best routed ensemble the champion
  echo "Your order has been cancelled." | domainmt translate
  domainmt ui           compare runs in MLflow
"""


def run(context: Context) -> None:
    params, parent = context.params, context.run.parent
    systems: tuple[str, ...] = params.systems
    for stage, inputs in stage_inputs().items():
        if stage != context.name:
            parent.adopt(stage, inputs, read_json(layout.metrics_file(stage)))

    servable = {
        name: layout.ENSEMBLES / name
        for name in systems
        if system_named(name).on_baseline and system_named(name).routing != "given"
    }
    parent.log_ensembles(servable, params.decode)
    for name in systems:
        experts = layout.EXPERTS / name
        if system_named(name).routing == "given" and experts.exists():  # these cannot serve
            parent.log_files(experts, f"experts/{name}")
        parent.log_files(layout.TRANSLATIONS / name / "dev.jsonl", f"translations/{name}")
    parent.log_files(layout.COMPARISON, "comparison")
    parent.log_files(layout.REPORT, "report")
    for file in (layout.PARAMS, Path("data.dvc"), Path("dvc.lock")):
        if file.exists():
            parent.log_files(file, "project")
    general = layout.COMPARISON / f"{layout.GENERAL_TEST}.txt"
    if general.exists():
        parent.set_tags({layout.GENERAL_TEST: digest(layout.part_table(layout.GENERAL_TEST))})
    parent.set_tags({"dev": digest(layout.part_table("dev"))})  # last: it marks the run complete

    summary = (layout.COMPARISON / "test.txt").read_text(encoding="utf-8")
    if general.exists():
        summary += f"\nGeneral test results\n\n{general.read_text(encoding='utf-8')}"
    write_text(layout.SUMMARY, f"Test results\n\n{summary}\n{_NEXT}")
    print("\n" + layout.SUMMARY.read_text(encoding="utf-8"))
