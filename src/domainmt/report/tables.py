"""The table of clusters, until its two users import it from `domains`."""

from domainmt.domains.listing import cluster_table

__all__ = ["cluster_table"]
