"""The result of the layer study, and its stored form."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Self

import numpy as np
from safetensors.numpy import load_file, save_file

from domainmt.domains.units import Side
from domainmt.models.loading import read_tensors
from domainmt.storage import atomic, read_metadata, write_metadata

_FORMAT = 1
_ARRAYS = ("pca", "tsne", "clusters")


@dataclass(frozen=True)
class Layer:
    """How the sentence vectors of one layer cluster. Every layer plots the same sentences."""

    model: str  # backbone, first-epoch, baseline or outside
    side: Side
    number: int  # from 1
    purity: dict[str, float | None]  # for train and test; None with fewer than two labels
    silhouette: float | None  # of the plotted sentences' clusters; None if they fill only one
    counts: dict[str, list[list[int]]]  # for train and test: sentences, (labels, clusters)
    pca: np.ndarray  # (points, 2)
    tsne: np.ndarray  # (points, 2)
    clusters: np.ndarray  # (points,)


@dataclass(frozen=True)
class LayerStudy:
    """With the study switched off, it has no layers."""

    labels: list[str]
    point_labels: np.ndarray  # (points,): a place in `labels`, or -1
    layers: list[Layer]  # by model, then the encoder's and the decoder's, from the bottom

    def save(self, folder: Path) -> None:
        arrays, layers = {"point_labels": self.point_labels}, [*map(asdict, self.layers)]
        for index, fields in enumerate(layers):
            arrays |= {f"{index}.{key}": np.ascontiguousarray(fields.pop(key)) for key in _ARRAYS}
        with atomic(folder) as scratch:
            fields = {"labels": self.labels, "layers": layers}
            write_metadata(scratch / "layers.json", _FORMAT, fields)
            save_file(arrays, scratch / "layers.safetensors")

    @classmethod
    def load(cls, folder: Path) -> Self:
        stored = read_metadata(folder / "layers.json", _FORMAT)
        arrays = read_tensors(load_file, folder / "layers.safetensors")
        layers = [
            Layer(**fields | {key: arrays[f"{index}.{key}"] for key in _ARRAYS})
            for index, fields in enumerate(stored["layers"])
        ]
        return cls(stored["labels"], arrays["point_labels"], layers)
