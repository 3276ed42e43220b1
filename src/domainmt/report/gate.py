"""Which experts serve, and why."""

from collections.abc import Mapping
from typing import Any

from domainmt.report.page import Section
from domainmt.report.sheets import Cell, Number, Sheet


def gate_section(assembled: Mapping[str, Mapping[str, Any]]) -> Section | None:
    """From the metrics of the `assemble` stage."""
    rows: list[list[Cell]] = [
        [
            f"{system} {name.removeprefix('expert-')}",
            Number(trial["pairs"]),
            Number(trial.get("expert_loss"), ".3f"),
            Number(trial.get("shared_loss"), ".3f"),
            "the expert" if trial["serves"] else "the shared model",
        ]
        for system, figures in assembled.items()
        for name, trial in figures.items()
        if name != "blend"
    ]
    header = ("System and cluster", "Dev pairs", "Expert", "Shared model", "Served by")
    sheet = Sheet("Loss for each target token, on the cluster's part of dev.", header, rows)
    mixes = {name: own["blend"] for name, own in assembled.items() if own["blend"]["others"]}
    return Section("gate", "Experts", {"mixes": mixes}, {"gate": sheet}) if rows else None
