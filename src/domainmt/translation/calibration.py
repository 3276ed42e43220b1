"""What an ensemble has fitted on dev: how far each domain trusts the memory, and its estimator."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from domainmt.storage import read_metadata, write_metadata
from domainmt.translation.quality import Estimator

_FORMAT = 1
_FILE = "calibration.json"


@dataclass(frozen=True)
class Calibration:
    # By cluster, or None for text in none: what is added to the logarithm of the memory's votes.
    trust: Mapping[int | None, float] = field(default_factory=dict)
    estimator: Estimator = field(default_factory=Estimator)

    def save(self, ensemble: Path) -> None:
        fields = {"trust": list(self.trust.items()), "quality": self.estimator.weights}
        write_metadata(ensemble / _FILE, _FORMAT, fields)

    @classmethod
    def load(cls, ensemble: Path) -> Self:
        if not (ensemble / _FILE).exists():
            return cls()
        fields = read_metadata(ensemble / _FILE, _FORMAT)
        return cls(dict(fields["trust"]), Estimator(fields["quality"]))
