"""The routed ensembles that finished pipeline runs offer for promotion."""

import tempfile
from dataclasses import dataclass
from pathlib import Path

from mlflow.entities import Run

from domainmt.errors import InputError
from domainmt.evaluation.systems import SYSTEMS, system_named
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
    def best_single(self) -> str | None:
        """The single model of the same run that is best on dev."""
        singles = [
            name
            for name, system in SYSTEMS.items()
            if system.routing == "none" and f"dev.{name}.bleu" in self.run.data.metrics
        ]
        return max(singles, key=self.dev_score, default=None)


def rank_candidates(store: Store, dev_digest: str | None) -> list[Candidate]:
    """Best first by dev BLEU. Scores on another dev text do not compare, and go last."""
    found = [
        Candidate(run, tag.removeprefix("model."))
        for run in store.runs("tags.dev LIKE '%'")
        for tag in sorted(run.data.tags)
        if tag.startswith("model.") and _is_routed(tag.removeprefix("model."))
    ]
    return sorted(found, key=lambda each: (each.dev_digest != dev_digest, -each.dev_score()))


def _is_routed(system: str) -> bool:
    try:
        return system_named(system).routing == "router"
    except InputError:  # a colleague's newer release may have more systems
        return False


def dev_outputs(store: Store, run_id: str, system: str) -> list[str]:
    with tempfile.TemporaryDirectory() as folder, store.files():
        file = store.client.download_artifacts(run_id, f"translations/{system}/dev.jsonl", folder)
        return read_outputs(Path(file))
