"""Sentence and document vectors from a translation model's own encoder, or an outside one."""

from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from domainmt import hardware
from domainmt.corpus.table import count_rows, read_table
from domainmt.domains.layers import Side
from domainmt.domains.outside import OutsideEncoder
from domainmt.domains.states import (
    BATCH_TOKENS,
    decoder_means,
    encoder_means,
    encoder_of,
    layers_of,
)
from domainmt.errors import InputError
from domainmt.models.backbone import Backbone
from domainmt.models.batches import by_length
from domainmt.models.codec import Codec
from domainmt.progress import progress
from domainmt.storage import reserve
from domainmt.translation.masking import Masker

_CHUNK = 8192  # texts sorted by length together


def usual_layer(layers: int) -> int:
    """Two thirds up the encoder: layer 4 of 6 is the published choice."""
    return max(1, round(2 * layers / 3))


class Embedder:
    """The mean of a sentence's states after one encoder layer, counted from 1.

    The layers above it are dropped, and markup is masked as it is for translation. `model` is the
    source's, if that is loaded already.
    """

    def __init__(
        self, source: Backbone | OutsideEncoder, layer: int | None = None, model: Any = None
    ) -> None:
        self._codec = source.codec
        self._masker = Masker(self._codec.knows)
        self._device = hardware.device()
        self._encoder = encoder_of(source.load_model() if model is None else model)
        layers = layers_of(self._encoder)
        self.layer = layer = usual_layer(len(layers)) if layer is None else layer
        if not 1 <= layer <= len(layers):
            raise InputError(
                f"the model's encoder has no layer {layer}",
                f"Choose a layer from 1 to {len(layers)}.",
            )
        del layers[layer:]
        self._last_layer = layers[-1]
        self._encoder.to(self._device)
        self.width: int = source.config.hidden_size

    def embed(self, texts: Sequence[str]) -> np.ndarray:
        """(texts, width). A repeated text is embedded once."""
        vectors = np.empty((len(texts), self.width), np.float32)
        for rows, batch in self._batches(texts):
            vectors[rows] = batch
        return vectors

    def embed_table(self, table: Path, file: Path) -> np.ndarray:
        """Embed a corpus table's source side into a memory-mapped .npy file."""
        shape = (count_rows(table), self.width)
        vectors = np.lib.format.open_memmap(file, "w+", np.float32, shape)
        reserve(file)
        texts, done = (pair.src for pair in read_table(table)), 0
        with progress(f"embedding {table.stem}", "sentences", total=len(vectors)) as bar:
            while chunk := list(islice(texts, _CHUNK)):
                for rows, batch in self._batches(chunk):
                    vectors[done + rows] = batch
                    bar.update(len(rows))
                done += len(chunk)
        vectors.flush()
        return vectors

    def _batches(self, texts: Sequence[str]) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Row numbers and their vectors."""
        rows_of: dict[str, list[int]] = {}
        for row, text in enumerate(texts):
            rows_of.setdefault(self._masker.mask(text).text, []).append(row)
        encoded, rows = self._codec.encode_for_embedding(list(rows_of)), list(rows_of.values())
        for batch in by_length([len(ids) for ids in encoded], BATCH_TOKENS[self._device]):
            sources = [encoded[index] for index in batch]
            [means] = encoder_means(self._encoder, [self._last_layer], self._codec, sources)
            repeats = [len(rows[index]) for index in batch]
            yield np.concatenate([rows[index] for index in batch]), means.repeat(repeats, axis=0)


def embed_every_layer(model: Any, codec: Codec, side: Side, texts: Sequence[str]) -> np.ndarray:
    """(layers, texts, width). The decoder's states are those of translating each text."""
    device, masker = hardware.device(), Masker(codec.knows)
    masked = [masker.mask(text).text for text in texts]
    sources = codec.encode_for_embedding(masked)
    if side == "decoder":
        sources = [[*codec.framing.task, *ids][: codec.max_length] for ids in sources]
    encoder = encoder_of(model.to(device))
    layers = layers_of(encoder if side == "encoder" else model.get_decoder())
    vectors = np.empty((len(layers), len(texts), model.config.hidden_size), np.float32)
    batches = by_length([len(ids) for ids in sources], BATCH_TOKENS[device] // 2)
    for rows in progress(f"running the {side}", "batches", batches):
        batch = [sources[row] for row in rows]
        vectors[:, rows] = (
            encoder_means(encoder, list(layers), codec, batch)
            if side == "encoder"
            else decoder_means(model, codec, batch)
        )
    return vectors
