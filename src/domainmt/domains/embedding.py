"""Sentence and document vectors from a translation model's own encoder."""

from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import torch

from domainmt import hardware
from domainmt.corpus.table import count_rows, read_table
from domainmt.errors import InputError
from domainmt.models.backbone import Backbone
from domainmt.models.batches import by_length
from domainmt.models.codec import Ids, pad_rows
from domainmt.progress import progress
from domainmt.translation.masking import Masker

_BATCH_TOKENS = {"cpu": 1024, "cuda": 32768}
_CHUNK = 8192  # texts sorted by length together


def usual_layer(layers: int) -> int:
    """Two thirds up the encoder: layer 4 of 6 is the published choice."""
    return max(1, round(2 * layers / 3))


class Embedder:
    """The mean of a sentence's states after one encoder layer, counted from 1.

    The layers above it are dropped, and markup is masked as it is for translation.
    """

    def __init__(self, backbone: Backbone, layer: int | None = None) -> None:
        self._codec = backbone.codec
        self._masker = Masker(self._codec.knows)
        self._device = hardware.device()
        self._encoder = backbone.load_model().get_encoder()
        layers = next(m for m in self._encoder.children() if isinstance(m, torch.nn.ModuleList))
        self.layer = layer = usual_layer(len(layers)) if layer is None else layer
        if not 1 <= layer <= len(layers):
            raise InputError(
                f"the model's encoder has no layer {layer}",
                f"Choose a layer from 1 to {len(layers)}.",
            )
        del layers[layer:]
        self._last_layer = layers[-1]
        self._encoder.to(self._device)
        self.width: int = backbone.config.hidden_size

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
        for batch in by_length([len(ids) for ids in encoded], _BATCH_TOKENS[self._device]):
            means = self._means([encoded[index] for index in batch])
            repeats = [len(rows[index]) for index in batch]
            yield np.concatenate([rows[index] for index in batch]), means.repeat(repeats, axis=0)

    @torch.inference_mode()
    def _means(self, encoded: Sequence[Ids]) -> np.ndarray:
        ids, mask = pad_rows(encoded, self._codec.pad, self._device)
        states: list[torch.Tensor] = []

        # The encoder's own output would have passed through the norm that follows its last layer.
        def keep(_module: Any, _inputs: Any, output: Any) -> None:
            states.append(output[0] if isinstance(output, tuple) else output)

        with self._last_layer.register_forward_hook(keep):
            self._encoder(input_ids=ids, attention_mask=mask.long())
        means = (states[0] * mask[..., None]).sum(1) / mask.sum(1, keepdim=True)
        return means.cpu().numpy()
