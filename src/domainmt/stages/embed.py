"""Embed every source sentence with the baseline's encoder."""

from domainmt.domains.embedding import Embedder
from domainmt.models.backbone import Backbone
from domainmt.stages.context import Context, Metrics
from domainmt.stages.layout import BASELINE, EMBEDDINGS, PARTS, part_table
from domainmt.storage import atomic, write_metadata

_FORMAT = 1


def run(context: Context) -> Metrics:
    embedder = Embedder(Backbone.open(BASELINE), context.params.embed.layer)
    with atomic(EMBEDDINGS) as folder:
        write_metadata(folder / "embeddings.json", _FORMAT, {"layer": embedder.layer})
        sizes = [
            len(embedder.embed_table(part_table(part), folder / f"{part}.npy")) for part in PARTS
        ]
    return {"sentences": sum(sizes), "width": embedder.width}
