"""Rows of a file of sentence vectors that may be larger than memory."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np


@dataclass(frozen=True)
class StoredVectors:
    """Indexed as an array is. Through a memory map, each row would bring in its neighbours too."""

    file: Path  # .npy, (rows, width)

    def __len__(self) -> int:
        return len(np.load(self.file, "r"))

    def __getitem__(self, rows: np.ndarray) -> np.ndarray:
        mapped = np.load(self.file, "r")
        found = np.empty((len(rows), mapped.shape[1]), mapped.dtype)
        with self.file.open("rb") as stream:
            for row, vector in zip(rows.tolist(), found, strict=True):
                stream.seek(mapped.offset + row * vector.nbytes)
                stream.readinto(vector.data)
        return found
