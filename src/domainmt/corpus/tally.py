"""An account of every row and file that reading met."""

import logging
from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from domainmt.errors import InputError

log = logging.getLogger(__name__)


@dataclass
class Tally:
    """Filled in as `read_corpus` runs. Files go by the names they have in messages."""

    kept: Counter[str] = field(default_factory=Counter)  # pairs, by file
    skipped: dict[str, Counter[str]] = field(default_factory=dict)  # rows, by file and reason
    passed_over: dict[str, str] = field(default_factory=dict)  # the reason, by file
    unreadable: set[str] = field(default_factory=set)  # those of them that a warning has named

    def pass_over_unreadable(self, name: str, error: InputError) -> None:
        self.passed_over[name] = str(error).removeprefix(name).lstrip(",: ")
        self.unreadable.add(name)
        log.warning("Passed over %s: %s", name, self.passed_over[name])

    def report(self) -> None:
        counts = self.as_dict()
        skipped = "".join(f", {count:,} {reason}" for reason, count in counts["skipped"].items())
        log.info("Read %s rows: %s kept%s.", f"{counts['read']:,}", f"{counts['kept']:,}", skipped)
        for name, reason in self.passed_over.items():
            if name not in self.unreadable:
                log.info("Passed over %s: %s.", name, reason.rstrip("."))

    def as_dict(self) -> dict[str, Any]:
        files = {name: _counts(kept, self.skipped[name]) for name, kept in self.kept.items()}
        total = _counts(self.kept.total(), sum(self.skipped.values(), Counter()))
        return {**total, "files": files, "passed_over": dict(sorted(self.passed_over.items()))}


def _counts(kept: int, skipped: Counter[str]) -> dict[str, Any]:
    return {"read": kept + skipped.total(), "kept": kept, "skipped": dict(sorted(skipped.items()))}
