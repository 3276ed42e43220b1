"""The part of the embed stage that runs an encoder."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from domainmt.domains.embedding import Embedder, source_chunks, store_vectors
from domainmt.domains.survey import choose_layer, corpus_weights
from domainmt.evaluation.systems import Encoder
from domainmt.models.backbone import Backbone
from domainmt.pipeline.context import Context
from domainmt.pipeline.params import Params
from domainmt.pipeline.paths import BASELINE, EMBEDDINGS, OUTSIDE_ENCODER, part_table
from domainmt.pipeline.vectors import FORMAT, METADATA, metadata, weights_file
from domainmt.storage import atomic, write_metadata

if TYPE_CHECKING:
    from domainmt.domains.embedding import Source
    from domainmt.domains.outside import OutsideEncoder


def prepare_encoder(encoder: Encoder, origin: str, params: Params) -> None:
    """Store all that an embedder needs."""
    train, criteria = part_table("train"), {}
    source: Source
    with atomic(EMBEDDINGS / encoder) as folder:
        if encoder == "outside":
            source, layer = _outside(params.outside.name), params.outside.layer
            source.save(layer, folder / OUTSIDE_ENCODER.name)
        else:
            source = Backbone.open(BASELINE)
            if params.embed.layer == "auto":
                layer, criteria["layer"] = choose_layer(source, train)
            else:
                layer = params.embed.layer
        fields = {"layer": layer, "width": source.width, "criteria": criteria}
        write_metadata(folder / METADATA, FORMAT, {**fields, "origin": origin})
        np.save(folder / weights_file(encoder).name, corpus_weights(source, train))


@dataclass(frozen=True)
class _ChunkEmbedder:
    """Embeds a chunk of texts, in whichever process it finds itself."""

    encoder: Encoder
    method: str

    @cached_property
    def embedder(self) -> Embedder:
        outside = self.encoder == "outside"
        source = _outside(str(OUTSIDE_ENCODER)) if outside else Backbone.open(BASELINE)
        weights = np.load(weights_file(self.encoder)) if self.method == "best" else None
        return Embedder(source, metadata(self.encoder)["layer"], token_weights=weights)

    def __call__(self, texts: list[str]) -> np.ndarray:
        return self.embedder.embed(texts)


def embed_parts(context: Context, encoder: Encoder, method: str, files: dict[str, Path]) -> None:
    texts = (chunk for part in files for chunk in source_chunks(part_table(part)))
    chunks = context.spread(_ChunkEmbedder(encoder, method), texts)
    for part, file in files.items():
        store_vectors(part_table(part), file, metadata(encoder)["width"], chunks)
    next(chunks, None)  # lets the workers go


def _outside(location: str) -> "OutsideEncoder":
    from domainmt.domains.outside import OutsideEncoder  # and with it torch

    return OutsideEncoder(location)
