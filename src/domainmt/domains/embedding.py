"""Sentence and document vectors from a translation model's own encoder, or an outside one."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from domainmt.corpus.table import count_rows, read_batches
from domainmt.domains.vectors import write_vectors
from domainmt.engines.choice import is_native
from domainmt.errors import InputError
from domainmt.models.backbone import Backbone
from domainmt.models.codec import Codec, Ids
from domainmt.progress import progress
from domainmt.text.masking import Masker

if TYPE_CHECKING:
    from domainmt.domains.outside import OutsideEncoder

    Source = Backbone | OutsideEncoder

_COMMON = 3e-3  # a token with this share of the text counts half


def usual_layer(layers: int) -> int:
    """Two thirds up the encoder: layer 4 of 6 is the published choice."""
    return max(1, round(2 * layers / 3))


def weigh_tokens(codec: Codec, texts: Sequence[str]) -> np.ndarray:
    """(vocabulary,): smooth inverse frequencies. The tokens that frame every text get 0."""
    tokens = [token for ids in codec.pieces(masked(codec, texts)) for token in ids]
    shares = np.bincount(tokens, minlength=len(codec.tokenizer)) / max(len(tokens), 1)
    weights = (_COMMON / (_COMMON + shares)).astype(np.float32)
    weights[[*codec.framing.before, *codec.framing.after]] = 0
    return weights


class Embedder:
    """The mean of a sentence's states after one encoder layer, counted from 1.

    Markup is masked as it is for translation. With `token_weights`, the mean is a weighted one of
    states at unit length, and the encoder runs in 8 bits on a CPU and in 16 on a GPU.
    """

    def __init__(
        self, source: "Source", layer: int | None = None, token_weights: np.ndarray | None = None
    ) -> None:
        self._codec, self._masker = source.codec, Masker(source.codec.knows)
        self.width, layers = source.width, source.encoder_layers
        self.layer = layer = usual_layer(layers) if layer is None else layer
        if not 1 <= layer <= layers:
            raise InputError(
                f"the model's encoder has no layer {layer}", f"Choose a layer from 1 to {layers}."
            )
        self._means = _quickest_means(source, layer, token_weights)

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
    source: "Source", layer: int, token_weights: np.ndarray | None
) -> Callable[[Sequence[Ids]], np.ndarray]:
    if token_weights is not None and isinstance(source, Backbone) and is_native(source):
        from domainmt.domains.native_means import NativeMeans

        return NativeMeans(source, layer, token_weights)
    from domainmt.domains.torch_means import TorchMeans

    return TorchMeans(source, layer, token_weights)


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


def masked(codec: Codec, texts: Sequence[str]) -> list[str]:
    masker = Masker(codec.knows)
    return [masker.mask(text).text for text in texts]
