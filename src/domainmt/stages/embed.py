"""Embed every source sentence with the baseline's encoder, and the outside one if it is wanted.

DVC keeps this stage's output between runs. An encoder's vectors are made again only when what they
came from has changed, so a new system, or a new baseline, costs no second pass of the other.
"""

from pathlib import Path

from domainmt.corpus.table import count_rows
from domainmt.stages.context import Context, Metrics
from domainmt.stages.inputs import stage_inputs
from domainmt.stages.layout import (
    BASELINE,
    EMBEDDINGS,
    OUTSIDE_ENCODER,
    PARAMS,
    PARTS,
    embeddings_file,
    part_table,
)
from domainmt.stages.params import Params
from domainmt.storage import atomic, digest, digest_of, read_metadata, remove, write_metadata
from domainmt.systems import system_named

_FORMAT = 2
_METADATA = "embeddings.json"


def run(context: Context) -> Metrics:
    params, hashes = context.params, stage_inputs(context.name)[context.name]
    baseline = hashes.pop(BASELINE.as_posix())
    del hashes[PARAMS.name]
    origins = {"baseline": digest_of([hashes, baseline, params.embed.layer])}
    if any(system_named(name).encoder == "outside" for name in params.systems):
        name = params.outside.name
        weights = digest(Path(name)) if Path(name).is_dir() else name
        origins["outside"] = digest_of([hashes, weights, params.outside.layer])

    for path in EMBEDDINGS.glob("*"):
        if not (path / _METADATA).is_file() or _fields(path)["origin"] != origins.get(path.name):
            remove(path)
    for encoder, origin in origins.items():
        if not (EMBEDDINGS / encoder).exists():
            _embed(encoder, origin, params)
    return {
        "sentences": sum(count_rows(part_table(part)) for part in PARTS),
        "width": {encoder: _fields(EMBEDDINGS / encoder)["width"] for encoder in origins},
    }


def _fields(folder: Path) -> dict[str, object]:
    return read_metadata(folder / _METADATA, _FORMAT)


def _embed(encoder: str, origin: str, params: Params) -> None:
    from domainmt.domains.embedding import Embedder
    from domainmt.domains.outside import OutsideEncoder
    from domainmt.models.backbone import Backbone

    with atomic(EMBEDDINGS / encoder) as folder:
        if encoder == "outside":
            source, layer = OutsideEncoder(params.outside.name), params.outside.layer
            model = source.load_model()
            embedder = Embedder(source, layer, model)
            source.save(model, layer, folder / OUTSIDE_ENCODER.name)
        else:
            embedder = Embedder(Backbone.open(BASELINE), params.embed.layer)
        fields = {"layer": embedder.layer, "width": embedder.width, "origin": origin}
        write_metadata(folder / _METADATA, _FORMAT, fields)
        for part in PARTS:
            embedder.embed_table(part_table(part), folder / embeddings_file(encoder, part).name)
