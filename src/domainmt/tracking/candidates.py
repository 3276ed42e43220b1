"""The models that finished pipeline runs offer for promotion."""

import re
import tempfile
from dataclasses import dataclass
from pathlib import Path

from mlflow.entities import Run

from domainmt.errors import InputError
from domainmt.evaluation.steps import best_single, merit
from domainmt.evaluation.systems import system_named
from domainmt.tracking.store import Store
from domainmt.translation.outputs import read_outputs


@dataclass(frozen=True)
class Candidate:
    """Nothing here comes from the domains' test text."""

    run: Run
    system: str

    @property
    def run_id(self) -> str:
        return str(self.run.info.run_id)

    @property
    def model_id(self) -> str:
        return str(self.run.data.tags[f"model.{self.system}"])

    @property
    def dev_digest(self) -> str:
        return str(self.run.data.tags["dev"])

    def dev_score(self, system: str | None = None, metric: str = "bleu") -> float:
        return float(self.run.data.metrics[f"dev.{system or self.system}.{metric}"])

    def general_bleu(self, text_digest: str | None = None) -> float | None:
        """On the general test text, if the run had one: any, or the one with this digest."""
        data = self.run.data
        if text_digest and data.tags.get("general_test") != text_digest:
            return None
        score: float | None = data.metrics.get(f"general_test.{self.system}.bleu")
        return score

    @property
    def dev_bleu(self) -> dict[str, float]:
        """Of every system of its run."""
        metrics = self.run.data.metrics
        names = (found[1] for key in metrics if (found := re.fullmatch(r"dev\.([^.]+)\.bleu", key)))
        return {name: self.dev_score(name) for name in sorted(names) if _is_known(name)}

    @property
    def has_memory(self) -> bool:
        return system_named(self.system).memory

    @property
    def best_single(self) -> str | None:
        """The best on dev of its run's single models that use the memory as it does."""
        return best_single(self.dev_bleu, self.has_memory)

    @property
    def gain_on_best_single(self) -> float | None:
        single = self.best_single
        return round(self.dev_score() - self.dev_score(single), 2) if single else None


def rank_candidates(store: Store, dev_digest: str | None) -> list[Candidate]:
    """Best first by dev BLEU. Scores on another dev text do not compare, and go last.

    Every system that a run logged as a model can serve.
    """
    found = [
        Candidate(run, tag.removeprefix("model."))
        for run in store.runs("tags.dev LIKE '%'")
        for tag in sorted(run.data.tags)
        if tag.startswith("model.") and _is_known(tag.removeprefix("model."))
    ]
    return sorted(
        found,
        key=lambda each: (each.dev_digest == dev_digest, merit(each.system, each.dev_score())),
        reverse=True,
    )


def _is_known(system: str) -> bool:
    try:
        system_named(system)
    except InputError:  # a colleague's newer release may have more systems
        return False
    return True


def dev_outputs(store: Store, run_id: str, system: str) -> list[str]:
    with tempfile.TemporaryDirectory() as folder, store.files():
        file = store.client.download_artifacts(run_id, f"translations/{system}/dev.jsonl", folder)
        return read_outputs(Path(file))
