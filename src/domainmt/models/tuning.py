"""What training changes in a backbone: LoRA adapters, or all of its weights."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy import ndarray
from safetensors.numpy import load_file, save_file

from domainmt.models.loading import read_tensors
from domainmt.storage import atomic, read_metadata, write_metadata

_FORMAT = 1
DOWN, UP = ".lora_A.default.weight", ".lora_B.default.weight"

Arrays = dict[str, ndarray]
# Tunings of one backbone, by their folders, and how much of each a model has.
Blend = Mapping[Path, float]
Shares = Sequence[tuple["Tuning", float]]


@dataclass(frozen=True)
class Tuning:
    """Trained tensors by parameter name: weights, and with a `scale` also LoRA factors."""

    tensors: Arrays
    scale: float | None

    @classmethod
    def between(cls, start: Mapping[str, ndarray], goal: Mapping[str, ndarray], rank: int) -> Self:
        """What turns one model into another. A change of at most this rank is kept as factors."""
        tensors = {}
        for name, weight in start.items():
            if np.array_equal(weight, wanted := goal[name]):
                continue
            if name.endswith(".weight") and (factors := _factors(wanted - weight, rank)):
                layer = name.removesuffix(".weight")
                tensors[layer + UP] = factors[0] / magnitude(weight)
                tensors[layer + DOWN] = factors[1]
            else:
                tensors[name] = wanted
        return cls(tensors, 1.0)

    def apply(self, model: Any) -> Any:
        """Merge into a plain torch copy of the backbone that was trained, and return it."""
        return apply_blend(model, [(self, 1.0)])

    def save(self, folder: Path) -> None:
        tensors = {name: np.ascontiguousarray(tensor) for name, tensor in self.tensors.items()}
        with atomic(folder) as scratch:
            write_metadata(scratch / "tuning.json", _FORMAT, {"scale": self.scale})
            save_file(tensors, scratch / "tuning.safetensors")

    @classmethod
    def load(cls, folder: Path) -> Self:
        fields = read_metadata(folder / "tuning.json", _FORMAT)
        return cls(read_tensors(load_file, folder / "tuning.safetensors"), fields["scale"])


def load_blend(blend: Blend) -> Shares:
    return [(Tuning.load(folder), share) for folder, share in blend.items()]


def blended(name: str, weight: ndarray, blend: Shares) -> ndarray:
    """The backbone's parameter of this name, with a weighted sum of the tunings' changes."""
    if len(blend) == 1 and blend[0][1] == 1 and name in blend[0][0].tensors:
        return blend[0][0].tensors[name]  # adding the difference would round
    layer, changed, ups, downs = name.removesuffix(".weight"), weight, [], []
    for tuning, share in blend:
        if name in tuning.tensors:
            changed = changed + share * (tuning.tensors[name] - weight)
        elif tuning.scale is not None and layer + DOWN in tuning.tensors:
            ups.append(share * tuning.scale * tuning.tensors[layer + UP])
            downs.append(tuning.tensors[layer + DOWN])
    return changed + magnitude(weight) * np.hstack(ups) @ np.vstack(downs) if ups else changed


def apply_blend(model: Any, blend: Shares) -> Any:
    """Change a plain torch copy of the tunings' backbone, on the CPU, and return it."""
    for name, parameter in model.named_parameters() if blend else ():
        weight = parameter.detach().numpy()
        weight[...] = blended(name, weight, blend)
    return model


def magnitude(weight: ndarray) -> float:
    """The root mean square, by which an adapter's output is multiplied.

    T5's weights differ twentyfold between layers, so one fixed multiplier would starve most.
    """
    return float(np.sqrt(np.einsum("ij,ij->i", weight, weight).sum(dtype=float) / weight.size))


def _factors(change: ndarray, rank: int) -> tuple[ndarray, ndarray] | None:
    """(outputs, rank) and (rank, inputs), if their product is the change but for rounding."""
    if change.ndim != 2 or 2 * rank >= min(change.shape):
        return None
    down = np.random.default_rng(0).standard_normal((rank, change.shape[1]), np.float32)
    for _ in range(2):
        up = np.linalg.qr(change @ np.linalg.qr(down.T).Q).Q
        down = up.T @ change
    exact = np.linalg.norm(up @ down - change) <= 1e-3 * np.linalg.norm(change)
    return (up, down) if exact else None
