"""The settings of clustering."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from domainmt.errors import InputError

Method = Literal["paper", "best"]

_FITTED = {"paper": 20_000, "best": 12_000}  # units and sentences; the rest are only assigned
_FITTED_A_CLUSTER = 100  # where k is so large that this is more


@dataclass(frozen=True)
class Clustering:
    k: int | Literal["auto"] = 4
    method: Method = "best"
    restarts: int = field(default=10, metadata={"ge": 1})
    seed: int = field(default=0, metadata={"ge": 0})
    names: Mapping[int | str, str] = field(default_factory=dict)  # by number or by keyword

    def __post_init__(self) -> None:
        if self.k != "auto" and self.k < 1:
            raise InputError(f"k cannot be {self.k}", "It must be at least 1, or auto.")

    @property
    def fitted(self) -> int:
        return max(_FITTED[self.method], 0 if self.k == "auto" else _FITTED_A_CLUSTER * self.k)
