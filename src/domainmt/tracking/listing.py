"""The candidates as `domainmt runs` shows them."""

from dataclasses import dataclass

from domainmt.tracking import registry
from domainmt.tracking.candidates import rank_candidates
from domainmt.tracking.store import Store


@dataclass(frozen=True)
class Listed:
    run: str
    name: str
    system: str
    dev_bleu: float
    dev_chrf: float
    gain_on_best_single: float | None
    general_bleu: float | None
    versions: list[int]
    champion: bool
    current_dev: bool  # scored on the dev text that the project has now

    def cells(self) -> tuple[str, ...]:
        gain = self.gain_on_best_single
        notes = ["champion"] * self.champion + ["other dev text"] * (not self.current_dev)
        return (
            self.run[:8],
            self.name,
            self.system,
            f"{self.dev_bleu:.2f}",
            f"{self.dev_chrf:.2f}",
            "" if gain is None else f"{gain:+.2f}",
            "" if self.general_bleu is None else f"{self.general_bleu:.2f}",
            " ".join(map(str, self.versions)),
            ", ".join(notes),
        )


def list_candidates(store: Store, dev_digest: str | None) -> list[Listed]:
    champion, versions = registry.champion(store), registry.versions(store)
    return [
        Listed(
            each.run_id,
            each.run.info.run_name,
            each.system,
            each.dev_score(),
            each.dev_score(metric="chrf"),
            each.gain_on_best_single,
            each.general_bleu(),
            [int(v.version) for v in versions if registry.model_id_of(v) == each.model_id],
            champion is not None and registry.model_id_of(champion) == each.model_id,
            each.dev_digest == dev_digest,
        )
        for each in rank_candidates(store, dev_digest)
    ]
