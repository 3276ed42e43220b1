"""What a registered version was made from."""

from dataclasses import dataclass

from domainmt.errors import InputError
from domainmt.tracking import registry
from domainmt.tracking.store import Store


@dataclass(frozen=True)
class Lineage:
    version: int
    champion: bool
    rolled_back: bool
    replaced: int | None
    reason: str
    system: str
    run: str
    dvc_experiment: str | None
    commit: str | None
    uncommitted: list[str]  # the files that differed from the commit
    data: str | None  # DVC's hash of data/, as in data.dvc
    corrections: str | None  # the version of those that it was built with
    corrections_in_use: str | None  # of those that the project applies now, to any version
    domainmt: str | None
    params: dict[str, str]

    def text(self) -> str:
        state = "the champion" if self.champion else "rolled back" if self.rolled_back else ""
        dirty = f"DIRTY, with changes to {', '.join(self.uncommitted)}"
        corrections = self.corrections_in_use, self.corrections
        facts = {
            "version": f"{self.version}{f', {state}' if state else ''}",
            "replaced": self.replaced and f"version {self.replaced}",
            "reason": self.reason,
            "system": self.system,
            "run": self.run,
            "experiment": self.dvc_experiment,
            "commit": self.commit or "unknown",
            "tree": self.commit and (dirty if self.uncommitted else "clean"),
            "data": self.data or "unknown",
            "corrections": any(corrections)
            and "{} in use; built with {}".format(*(each or "none" for each in corrections)),
            "domainmt": self.domainmt,
        }
        lines = [f"{name:<12}{value}" for name, value in facts.items() if value]
        params = [f"  {name}: {value}" for name, value in self.params.items()]
        return "\n".join([*lines, "params", *params])


def trace(store: Store, number: int | None, corrections: str | None = None) -> Lineage:
    """The lineage of a version, by default the champion's. `corrections` are those in use."""
    champion = registry.champion(store)
    versions = {int(version.version): version for version in registry.versions(store)}
    if number is None and champion is None:
        raise InputError("there is no champion", "Name a version, or run `domainmt promote`.")
    number = number or int(champion.version)  # type: ignore[union-attr]
    if number not in versions:
        known = ", ".join(map(str, versions)) or "none"
        raise InputError(f"'{store.name}' has no version {number}", f"Its versions: {known}.")
    version = versions[number]
    tags, params = dict(version.tags), {}
    if run := store.run(version.run_id):  # the version's own tags outlive it
        tags, params = run.data.tags | tags, run.data.params
    changed = tags.get("git.changed") or (
        "unknown files" if tags.get("git.dirty") == "true" else ""
    )
    return Lineage(
        number,
        champion is not None and int(champion.version) == number,
        "rolled_back" in tags,
        int(tags["replaced"]) if "replaced" in tags else None,
        tags.get("reason", ""),
        tags.get("system", ""),
        str(version.run_id),
        tags.get("dvc.experiment"),
        tags.get("mlflow.source.git.commit") or None,
        changed.splitlines(),
        tags.get("dvc.data"),
        tags.get("corrections") or None,
        corrections,
        tags.get("domainmt.version"),
        dict(sorted(params.items())),
    )
