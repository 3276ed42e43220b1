"""The loss of each model as it trained."""

from collections.abc import Mapping, Sequence
from itertools import groupby

from domainmt.report.charts import Chart, Line, line_chart
from domainmt.report.page import Section

Checks = Sequence[Mapping[str, str]]  # rows of a training stage's table for `dvc plots`


def curves_section(tables: Mapping[str, Checks]) -> Section | None:
    charts = [chart for title, checks in tables.items() if (chart := _chart(title, checks))]
    return Section("curves", "Training", {"charts": charts}) if charts else None


def _chart(title: str, checks: Checks) -> Chart | None:
    models = {model: list(own) for model, own in groupby(checks, lambda check: check["model"])}
    if len(models) == 1:
        parts = enumerate(("dev", "train"))
        lines = [Line(part, style, _points(checks, part)) for style, part in parts]
        return line_chart(title, "updates", "loss", lines)
    lines = []
    for model, own in models.items():
        number = model.rpartition("-")[2]  # of its cluster, whose colour it takes
        dev = Line(number, int(number), _points(own, "dev"))
        lines.append(
            dev if dev.points else Line(f"{number} (train)", dev.style, _points(own, "train"))
        )
    return line_chart(title, "updates", "dev loss of each expert", lines)


def _points(checks: Checks, part: str) -> list[tuple[float, float]]:
    column = f"{part}_loss"
    return [(int(check["update"]), float(check[column])) for check in checks if check[column]]
