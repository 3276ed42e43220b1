"""Means of states from a torch model, which may be of any kind and on any device."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from domainmt.compute import hardware
from domainmt.compute.vram import Room
from domainmt.domains.embedding import masked
from domainmt.domains.outside import OutsideEncoder
from domainmt.domains.states import decoder_means, encoder_means, encoder_of, layers_of
from domainmt.domains.units import Side
from domainmt.models.backbone import Backbone
from domainmt.models.codec import Codec, Ids
from domainmt.models.int8 import use_int8
from domainmt.progress import progress

_CPU_TOKENS = 384  # in a batch; a larger one outgrows the cache, and is paged in anew each time
_TOKEN_BYTES = 40  # on a GPU, for each dimension of the model


class TorchMeans:
    def __init__(
        self, source: Backbone | OutsideEncoder, layer: int, token_weights: np.ndarray | None
    ) -> None:
        self._codec, self._weights = source.codec, token_weights
        encoder = encoder_of(source.load_model())
        del layers_of(encoder)[layer:]
        self._encoder = encoder.to(hardware.device())
        if token_weights is not None:
            use_int8(encoder)
        self._last = [layers_of(encoder)[-1]]
        self._width: int = source.width
        self._room = _room(self._width)

    def __call__(self, sources: Sequence[Ids]) -> np.ndarray:
        lengths = np.array([len(ids) for ids in sources], int)
        if hardware.device() == "cpu":
            lengths = _rounded_up(lengths).clip(max=self._codec.max_length)
            groups = [np.flatnonzero(lengths == length) for length in np.unique(lengths)]
        else:
            groups = [np.arange(len(sources))]

        vectors = np.empty((len(sources), self._width), np.float32)
        for group in groups:
            encode = partial(self._encode, [sources[row] for row in group.tolist()], lengths[group])
            for batch, means in self._room.map(encode, lengths[group]):
                vectors[group[batch]] = means
        return vectors

    def _encode(self, sources: Sequence[Ids], lengths: np.ndarray, rows: np.ndarray) -> np.ndarray:
        batch, length = [sources[row] for row in rows], int(lengths[rows].max())
        means = encoder_means(self._encoder, self._last, self._codec, batch, self._weights, length)
        return np.asarray(means[0])


def embed_every_layer(
    model: Any,
    codec: Codec,
    side: Side,
    texts: Sequence[str],
    token_weights: np.ndarray | None = None,
) -> np.ndarray:
    """(layers, texts, width). The decoder's states are those of translating each text."""
    sources = codec.encode_for_embedding(masked(codec, texts))
    if side == "decoder":
        sources = [[*codec.framing.task, *ids][: codec.max_length] for ids in sources]
    encoder = encoder_of(model.to(hardware.device()))
    layers = layers_of(encoder if side == "encoder" else model.get_decoder())
    vectors = np.empty((len(layers), len(texts), model.config.hidden_size), np.float32)

    def run(rows: np.ndarray) -> np.ndarray:
        batch = [sources[row] for row in rows]
        if side == "decoder":
            return decoder_means(model, codec, batch)
        return encoder_means(encoder, list(layers), codec, batch, token_weights)

    batches = _room(vectors.shape[2] * len(layers)).map(run, [len(ids) for ids in sources])
    for rows, means in progress(f"running the {side}", "batches", batches):
        vectors[:, rows] = means
    return vectors


def _room(width: int) -> Room:
    return Room.on_gpu(_TOKEN_BYTES * width) if hardware.device() == "cuda" else Room(_CPU_TOKENS)


def _rounded_up(lengths: np.ndarray) -> np.ndarray:
    """The length that each text is padded to, by an eighth at most.

    Padding changes the last bits of a sum, and rounding to 8 bits magnifies that. So a text is
    padded alike in every batch.
    """
    steps = (2 ** np.log2(lengths.clip(1)).astype(int) // 8).clip(2)
    return np.asarray(-(-lengths // steps) * steps)
