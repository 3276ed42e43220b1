"""How well clusters agree with known labels."""

from collections import Counter
from collections.abc import Iterable


def label_counts(clusters: Iterable[int], labels: Iterable[str | None]) -> Counter[tuple[int, str]]:
    """Rows for each cluster and label. Rows with no label are left out."""
    rows = zip(clusters, labels, strict=True)
    return Counter((int(cluster), label) for cluster, label in rows if label is not None)


def purity(counts: Counter[tuple[int, str]]) -> float | None:
    """The percentage of rows that carry their cluster's commonest label.

    None with fewer than two labels, where any clustering would score 100.
    """
    if len({label for _, label in counts}) < 2:
        return None
    commonest: dict[int, int] = {}
    for (cluster, _), count in counts.items():
        commonest[cluster] = max(count, commonest.get(cluster, 0))
    return 100 * sum(commonest.values()) / counts.total()
