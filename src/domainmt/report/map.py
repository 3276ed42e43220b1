"""A sample of the training sentences on a plane, where neighbours have similar vectors."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from domainmt.domains.vectors import take_rows
from domainmt.report.charts import fit
from domainmt.report.clusters import Routing
from domainmt.report.page import Section, clip
from domainmt.report.rows import Labels, draw, read_sources
from domainmt.studies.projection import project

_POINTS = 1200
_MAX_LABELS = 13  # with a colour and shape of their own
_SIZE = 900, 620


def map_section(routings: Sequence[Routing], train: Path, labels: Labels) -> Section | None:
    """The places come from the first routing's vectors. Any routing can colour them."""
    if not routings:
        return None
    first = routings[0]
    rows = draw(len(first.vectors), _POINTS)
    texts = read_sources(train, rows)
    points = first.router.space(take_rows(first.vectors, rows))
    places = fit(project(points, 0)[1], *_SIZE)
    colourings = [
        {
            "title": routing.name,
            "numbered": True,
            "names": [clip(cluster.name, 48) for cluster in routing.router.clusters],
            "groups": routing.assigned["train"][rows].tolist(),
        }
        for routing in routings
    ]
    if len(labels.names) > 1:
        codes = labels.codes[rows]
        colourings.append(
            {
                "title": "known label",
                "numbered": False,
                "names": [clip(name, 48) for name in labels.names[:_MAX_LABELS]],
                "groups": np.where(codes < _MAX_LABELS, codes, -1).tolist(),
            }
        )
    values = {
        "size": _SIZE,
        "places": places.tolist(),
        "texts": [clip(text, 200) for text in texts.values()],
        "colourings": colourings,
        "rows": len(first.vectors),
    }
    return Section("map", "Map", values)
