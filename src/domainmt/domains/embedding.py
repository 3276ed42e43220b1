"""Sentence and document vectors from a translation model's own encoder, or an outside one."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from domainmt.compute import hardware
from domainmt.compute.vram import Room
from domainmt.corpus.table import count_rows, read_batches
from domainmt.domains.outside import OutsideEncoder
from domainmt.domains.states import decoder_means, encoder_means, encoder_of, layers_of
from domainmt.domains.units import Side
from domainmt.domains.vectors import write_vectors
from domainmt.engines.choice import native_int8
from domainmt.errors import InputError
from domainmt.models.backbone import Backbone
from domainmt.models.codec import Codec, Ids
from domainmt.models.int8 import use_int8
from domainmt.progress import progress
from domainmt.text.masking import Masker

_CPU_TOKENS = 384  # in a batch; a larger one outgrows the cache, and is paged in anew each time
_TOKEN_BYTES = 40  # on a GPU, for each dimension of the model
_COMMON = 3e-3  # a token with this share of the text counts half


def usual_layer(layers: int) -> int:
    """Two thirds up the encoder: layer 4 of 6 is the published choice."""
    return max(1, round(2 * layers / 3))


def weigh_tokens(codec: Codec, texts: Sequence[str]) -> np.ndarray:
    """(vocabulary,): smooth inverse frequencies. The tokens that frame every text get 0."""
    tokens = [token for ids in codec.pieces(_masked(codec, texts)) for token in ids]
    shares = np.bincount(tokens, minlength=len(codec.tokenizer)) / max(len(tokens), 1)
    weights = (_COMMON / (_COMMON + shares)).astype(np.float32)
    weights[[*codec.framing.before, *codec.framing.after]] = 0
    return weights


class Embedder:
    """The mean of a sentence's states after one encoder layer, counted from 1.

    The layers above it are dropped, and markup is masked as it is for translation. `model` is the
    source's, if that is loaded already. With `token_weights`, the mean is a weighted one of states
    at unit length, and the encoder runs in 8 bits on a CPU and in 16 on a GPU.
    """

    def __init__(
        self,
        source: Backbone | OutsideEncoder,
        layer: int | None = None,
        model: Any = None,
        token_weights: np.ndarray | None = None,
    ) -> None:
        self._codec, self._masker = source.codec, Masker(source.codec.knows)
        encoder = encoder_of(source.load_model() if model is None else model)
        layers = layers_of(encoder)
        self.layer = layer = usual_layer(len(layers)) if layer is None else layer
        if not 1 <= layer <= len(layers):
            raise InputError(
                f"the model's encoder has no layer {layer}",
                f"Choose a layer from 1 to {len(layers)}.",
            )
        del layers[layer:]
        self.width: int = source.config.hidden_size
        self._means = _quickest_means(source, encoder, token_weights)

    def embed(self, texts: Sequence[str]) -> np.ndarray:
        """(texts, width). A repeated text is embedded once."""
        numbers: dict[str, int] = {}
        rows = [numbers.setdefault(self._masker.mask(text).text, len(numbers)) for text in texts]
        return self._means(self._codec.encode_for_embedding(list(numbers)))[rows]

    def embed_table(self, table: Path, file: Path) -> np.ndarray:
        """Embed a corpus table's source side into a .npy file, and map that."""
        store_vectors(table, file, self.width, map(self.embed, source_chunks(table)))
        return np.asanyarray(np.load(file, "r"))


def _quickest_means(
    source: Backbone | OutsideEncoder, encoder: Any, token_weights: np.ndarray | None
) -> Callable[[Sequence[Ids]], np.ndarray]:
    if token_weights is not None and hardware.device() == "cpu" and native_int8():
        from domainmt.domains.native import NativeMeans
        from domainmt.engines.native.families import unknown_part

        if not unknown_part(source.config):
            return NativeMeans(encoder, source.config, token_weights)
    return _TorchMeans(source, encoder, token_weights)


class _TorchMeans:
    def __init__(
        self, source: Backbone | OutsideEncoder, encoder: Any, token_weights: np.ndarray | None
    ) -> None:
        self._codec, self._weights = source.codec, token_weights
        self._encoder = encoder.to(hardware.device())
        if token_weights is not None:
            use_int8(encoder)
        self._last = [layers_of(encoder)[-1]]
        self._width: int = source.config.hidden_size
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


def source_chunks(table: Path) -> Iterator[list[str]]:
    """A table's source side, in pieces whose texts are sorted by length together."""
    return (batch["src"].to_pylist() for batch in read_batches(table, ["src"]))


def store_vectors(table: Path, file: Path, width: int, chunks: Iterator[np.ndarray]) -> None:
    """Write the vectors of a table's rows. No chunk is drawn past its last row."""
    rows = count_rows(table)

    def counted() -> Iterator[np.ndarray]:
        done = 0
        with progress(f"embedding {table.stem}", "sentences", total=rows) as bar:
            while done < rows:
                yield (chunk := next(chunks))
                done += len(chunk)
                bar.update(len(chunk))

    write_vectors(file, (rows, width), counted())


def embed_every_layer(
    model: Any,
    codec: Codec,
    side: Side,
    texts: Sequence[str],
    token_weights: np.ndarray | None = None,
) -> np.ndarray:
    """(layers, texts, width). The decoder's states are those of translating each text."""
    sources = codec.encode_for_embedding(_masked(codec, texts))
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


def _masked(codec: Codec, texts: Sequence[str]) -> list[str]:
    masker = Masker(codec.knows)
    return [masker.mask(text).text for text in texts]


def _room(width: int) -> Room:
    return Room.on_gpu(_TOKEN_BYTES * width) if hardware.device() == "cuda" else Room(_CPU_TOKENS)


def _rounded_up(lengths: np.ndarray) -> np.ndarray:
    """The length that each text is padded to, by an eighth at most.

    Padding changes the last bits of a sum, and rounding to 8 bits magnifies that. So a text is
    padded alike in every batch.
    """
    steps = (2 ** np.log2(lengths.clip(1)).astype(int) // 8).clip(2)
    return np.asarray(-(-lengths // steps) * steps)
