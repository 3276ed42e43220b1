"""A model's weights as arrays, which are read one at a time. Those that we saved need no torch."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy import ndarray
from safetensors import safe_open
from safetensors.numpy import save_file

from domainmt.errors import InputError
from domainmt.models.loading import RESTORE
from domainmt.models.tuning import Shares, blended

WEIGHT_FILES = "model*.safetensors"


@dataclass(frozen=True, eq=False)
class Weights(Mapping[str, ndarray]):
    """By transformers' names. Of tied weights, only the first is there."""

    readers: Mapping[str, Callable[[], ndarray]]
    location: str
    blend: Shares = ()

    @classmethod
    def stored(cls, folder: Path) -> Self:
        files = [safe_open(file, "np") for file in sorted(folder.glob(WEIGHT_FILES))]
        names = ((file, name) for file in files for name in file.keys())  # noqa: SIM118
        return cls({name: partial(file.get_tensor, name) for file, name in names}, str(folder))

    @classmethod
    def of(cls, model: Any) -> Self:
        tensors = (*model.named_parameters(), *model.named_buffers())
        # Copies, since a view would keep all of a model's mapped file in memory.
        readers = {name: tensor.detach().numpy().copy for name, tensor in tensors}
        return cls(readers, model.name_or_path)

    def save_like(self, like: Path, file: Path) -> None:
        """Those weights that the file `like` has."""
        stored = safe_open(like, "np")
        save_file({name: self[name] for name in stored.keys()}, file, stored.metadata())  # noqa: SIM118

    def __getitem__(self, name: str) -> ndarray:
        if name not in self.readers:
            raise InputError(f"the model lacks the weight {name}", RESTORE, file=self.location)
        return blended(name, np.asarray(self.readers[name](), np.float32), self.blend)

    def __contains__(self, name: object) -> bool:
        return name in self.readers

    def __iter__(self) -> Iterator[str]:
        return iter(self.readers)

    def __len__(self) -> int:
        return len(self.readers)
