"""An account of every row and file that reading met."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any


@dataclass
class Tally:
    """Filled in as `read_corpus` runs. Files go by the names they have in messages."""

    kept: Counter[str] = field(default_factory=Counter)  # pairs, by file
    skipped: dict[str, Counter[str]] = field(default_factory=dict)  # rows, by file and reason
    passed_over: dict[str, str] = field(default_factory=dict)  # the reason, by file

    def as_dict(self) -> dict[str, Any]:
        files = {name: _counts(kept, self.skipped[name]) for name, kept in self.kept.items()}
        total = _counts(self.kept.total(), sum(self.skipped.values(), Counter()))
        return {**total, "files": files, "passed_over": dict(sorted(self.passed_over.items()))}


def _counts(kept: int, skipped: Counter[str]) -> dict[str, Any]:
    return {"read": kept + skipped.total(), "kept": kept, "skipped": dict(sorted(skipped.items()))}
