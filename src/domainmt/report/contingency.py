"""Label × cluster tables, in percent of each label."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from domainmt.domains.purity import purity
from domainmt.report.sheets import Cell, Number, Sheet

_MAX_LABELS = 20


def contingency(title: str, labels: Sequence[str], counts: np.ndarray) -> Sheet:
    """`counts` is (labels, clusters). Past the commonest labels, the rest share a row."""
    sizes = counts.sum(1)
    by_size = [n for n in np.argsort(-sizes, kind="stable").tolist() if sizes[n]]
    shown, rest = sorted(by_size[:_MAX_LABELS], key=labels.__getitem__), by_size[_MAX_LABELS:]
    named = [(labels[n], counts[n]) for n in shown]
    if rest:
        named.append((f"{len(rest):,} more", counts[rest].sum(0)))
    rows: list[list[Cell]] = [
        [name, *(Number(share, ".0f") for share in (100 * own / own.sum()).tolist())]
        for name, own in named
    ]
    cells = Counter({(k, labels[n]): int(size) for (n, k), size in np.ndenumerate(counts) if size})
    title += f": purity {pure:.1f}%" if (pure := purity(cells)) else ""
    caption = f"{title}. Cells are the percent of each label in each cluster."
    return Sheet(caption, ["Label", *map(str, range(counts.shape[1]))], rows)
