"""Embed every source sentence with the baseline's encoder, and the outside one if it is wanted.

DVC keeps this stage's output between runs. An encoder's vectors are made again only when what they
came from has changed, so a new system, or a new baseline, costs no second pass of the other.
"""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from domainmt.corpus.table import count_rows
from domainmt.evaluation.systems import Encoder, system_named
from domainmt.pipeline.context import Context, Metrics
from domainmt.pipeline.inputs import stage_inputs
from domainmt.pipeline.params import Params
from domainmt.pipeline.paths import BASELINE, EMBEDDINGS, OUTSIDE_ENCODER, PARAMS, PARTS, part_table
from domainmt.pipeline.vectors import (
    FORMAT,
    METADATA,
    metadata,
    method_of,
    vectors_file,
    weights_file,
)
from domainmt.storage import atomic, digest, digest_of, remove, write_metadata

if TYPE_CHECKING:
    from domainmt.domains.embedding import Embedder


def run(context: Context) -> Metrics:
    params, hashes = context.params, stage_inputs(context.name)[context.name]
    baseline = hashes.pop(BASELINE.as_posix())
    del hashes[PARAMS.name]
    methods: dict[Encoder, set[str]] = {"baseline": {params.cluster.method}}
    for system in map(system_named, params.systems):
        if system.parts == "cluster":
            methods.setdefault(system.encoder, set()).add(method_of(system, params))
    origins = {"baseline": digest_of([hashes, baseline, params.embed.layer])}
    if "outside" in methods:
        name = params.outside.name
        weights = digest(Path(name)) if Path(name).is_dir() else name
        origins["outside"] = digest_of([hashes, weights, params.outside.layer])

    for path in EMBEDDINGS.glob("*"):
        described = (path / METADATA).is_file()
        if not described or metadata(path.name)["origin"] != origins.get(path.name):
            remove(path)
    for encoder, wanted in methods.items():
        if not (EMBEDDINGS / encoder).exists():
            _prepare(encoder, origins[encoder], params)
        for method in ("best", "paper"):
            files = {part: vectors_file(encoder, method, part) for part in PARTS}
            if method not in wanted:
                for file in files.values():
                    remove(file)
            elif missing := {part: file for part, file in files.items() if not file.exists()}:
                _embed(context, _Shards(encoder, method), missing)
    return {
        "sentences": sum(count_rows(part_table(part)) for part in PARTS),
        **{key: {name: metadata(name)[key] for name in methods} for key in ("layer", "width")},
    }


def _prepare(encoder: Encoder, origin: str, params: Params) -> None:
    """Store all that an embedder needs."""
    from domainmt.domains.embedding import Embedder
    from domainmt.domains.outside import OutsideEncoder
    from domainmt.domains.survey import choose_layer, corpus_weights
    from domainmt.models.backbone import Backbone

    train, criteria = part_table("train"), {}
    source: Backbone | OutsideEncoder
    with atomic(EMBEDDINGS / encoder) as folder:
        if encoder == "outside":
            source, layer = OutsideEncoder(params.outside.name), params.outside.layer
            model = source.load_model()
            Embedder(source, layer, model)  # which cuts it
            source.save(model, layer, folder / OUTSIDE_ENCODER.name)
        else:
            source = Backbone.open(BASELINE)
            if params.embed.layer == "auto":
                layer, criteria["layer"] = choose_layer(source, train)
            else:
                layer = params.embed.layer
        fields = {"layer": layer, "width": source.config.hidden_size, "criteria": criteria}
        write_metadata(folder / METADATA, FORMAT, {**fields, "origin": origin})
        np.save(folder / weights_file(encoder).name, corpus_weights(source, train))


@dataclass(frozen=True)
class _Shards:
    """Embeds a chunk of texts, in whichever process it finds itself."""

    encoder: Encoder
    method: str

    @cached_property
    def embedder(self) -> "Embedder":
        from domainmt.domains.embedding import Embedder
        from domainmt.domains.outside import OutsideEncoder
        from domainmt.models.backbone import Backbone

        outside = self.encoder == "outside"
        source = OutsideEncoder(str(OUTSIDE_ENCODER)) if outside else Backbone.open(BASELINE)
        weights = np.load(weights_file(self.encoder)) if self.method == "best" else None
        return Embedder(source, metadata(self.encoder)["layer"], token_weights=weights)

    def __call__(self, texts: list[str]) -> np.ndarray:
        return self.embedder.embed(texts)


def _embed(context: Context, shards: _Shards, files: dict[str, Path]) -> None:
    from domainmt.domains.embedding import source_chunks, store_vectors

    texts = (chunk for part in files for chunk in source_chunks(part_table(part)))
    chunks, width = context.spread(shards, texts), metadata(shards.encoder)["width"]
    for part, file in files.items():
        store_vectors(part_table(part), file, width, chunks)
    next(chunks, None)  # lets the workers go
