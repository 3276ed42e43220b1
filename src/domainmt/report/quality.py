"""Whether the estimate of quality can be believed."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from domainmt.evaluation.counting import Counted
from domainmt.evaluation.estimates import by_fifths, rank_correlation
from domainmt.evaluation.metrics import scores_of
from domainmt.report.page import Section
from domainmt.report.sheets import Cell, Number, Sheet
from domainmt.text.pair import Pair

_RANKS = ("Best", "Second", "Third", "Fourth", "Worst")


def quality_section(
    system: str, counted: Counted, pairs: Iterable[Pair], outputs: Iterable[Mapping[str, Any]]
) -> Section | None:
    lines = zip(pairs, outputs, strict=True)
    table = np.array([(each["quality"], each["text"] == pair.tgt) for pair, each in lines], float)
    rated = ~np.isnan(table[:, 0])
    if rated.sum() < len(_RANKS):
        return None
    (estimates, exact), chrf = table[rated].T, scores_of("chrf", counted.systems[system]["chrf"])
    rows: list[list[Cell]] = [
        [
            rank,
            Number(fifth.lines),
            Number(fifth.estimate, ".2f"),
            Number(fifth.chrf, ".2f"),
            Number(100 * fifth.exact, ".0f"),
        ]
        for rank, fifth in zip(_RANKS, by_fifths(estimates, chrf[rated] / 100, exact), strict=True)
    ]
    header = ("Fifth", "Lines", "Quality", "chrF / 100", "Percent exactly right")
    sheet = Sheet("The test lines, ranked by their estimated quality.", header, rows)
    values = {"system": system, "correlation": rank_correlation(estimates, chrf[rated])}
    return Section("quality", "Quality estimate", values, {"quality": sheet})
