"""A router's clusters, for the terminal."""

from collections.abc import Sequence

from domainmt.domains.router import Cluster
from domainmt.text.terminal import table


def cluster_table(clusters: Sequence[Cluster]) -> str:
    rows = [(n, c.size, c.name, " ".join(c.keywords)) for n, c in enumerate(clusters)]
    return table(("cluster", "size", "name", "keywords"), rows)
