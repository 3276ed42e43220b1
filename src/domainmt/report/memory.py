"""What the memory gave, by how like each test line its nearest stored pair is."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from domainmt.evaluation.counting import Counted
from domainmt.evaluation.significance import Bootstrap, estimate_groups
from domainmt.evaluation.steps import Step
from domainmt.report.page import Section
from domainmt.report.sheets import Cell, Number, Sheet

_BANDS = {"No pair": -1.0, "Under 0.4": 0.0, "0.4 to 0.7": 0.4, "0.7 or more": 0.7}  # their starts


def memory_section(
    step: Step, counted: Counted, outputs: Iterable[Mapping[str, Any]], bootstrap: Bootstrap
) -> Section:
    """`outputs` are the translations of the system with the memory."""
    nearest = [max((m["similarity"] for m in each["matches"]), default=-1) for each in outputs]
    bands = np.digitize(nearest, list(_BANDS.values())) - 1
    groups = {name: np.flatnonzero(bands == n) for n, name in enumerate(_BANDS) if n in bands}
    both = {name: counted.systems[name] for name in (step.system, step.rival)}
    found = estimate_groups(both, step.rival, counted.units, groups, bootstrap)
    rows: list[list[Cell]] = [
        [
            name,
            Number(len(groups[name])),
            Number(own[step.rival]["bleu"].score, ".2f"),
            Number(own[step.system]["bleu"].score, ".2f"),
            Number(own[step.system]["bleu"].gain, "+.2f"),
            Number(own[step.system]["bleu"].p_value, ".3f"),
        ]
        for name, own in found.items()
    ]
    header = ("Similarity", "Lines", step.rival, step.system, "Gain", "p")
    sheet = Sheet("Test BLEU, by the similarity of the nearest stored pair.", header, rows)
    return Section("memory", "Memory", {}, {"memory": sheet})
