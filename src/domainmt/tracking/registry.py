"""The registered model's versions, and its `champion` alias."""

from collections.abc import Mapping

from mlflow.entities.model_registry import ModelVersion

from domainmt.errors import InputError
from domainmt.tracking.candidates import Candidate
from domainmt.tracking.database import anchor_versions
from domainmt.tracking.embedded import ALIAS
from domainmt.tracking.locking import registry_lock
from domainmt.tracking.store import Store

# A version carries these tags of its run, which may be deleted one day.
_ORIGIN = (
    "mlflow.source.git.commit", "git.dirty", "git.changed", "dvc.data", "dvc.experiment",
    "domainmt.version", "corrections",
)  # fmt: skip


def champion(store: Store) -> ModelVersion | None:
    model = store.registered_model(store.name)
    number = model.aliases.get(ALIAS) if model else None
    return None if number is None else store.client.get_model_version(store.name, number)


def champion_uri(store: Store) -> str:
    if champion(store) is None:
        raise InputError(
            f"the registry has no champion for '{store.name}'",
            "Run `dvc repro` and then `domainmt promote`, or name a model with --model.",
        )
    return f"models:/{store.name}@{ALIAS}"


def versions(store: Store) -> list[ModelVersion]:
    """Oldest first."""
    found = store.client.search_model_versions(f"name = '{store.name}'")
    return sorted(found, key=lambda version: int(version.version))


def model_id_of(version: ModelVersion) -> str:
    return str(version.source).removeprefix("models:/")


def make_champion(
    store: Store,
    candidate: Candidate,
    rival: ModelVersion | None,
    reason: str,
    tags: Mapping[str, str],
) -> ModelVersion | None:
    """Register the candidate and move the alias to it, unless `rival` is champion no longer."""
    client, run_tags = store.client, candidate.run.data.tags
    lineage = {name: run_tags[name] for name in _ORIGIN if name in run_tags}
    lineage |= {"system": candidate.system, "dev": candidate.dev_digest, "reason": reason}
    if rival:
        lineage["replaced"] = str(rival.version)
    with registry_lock(store) as check_lock:
        current = champion(store)
        if (current and current.version) != (rival and rival.version):
            return None
        if not store.registered_model(store.name):
            client.create_registered_model(store.name)
        version = client.create_model_version(
            store.name,
            f"models:/{candidate.model_id}",
            candidate.run_id,
            {**lineage, **tags},
            description=reason,
            model_id=candidate.model_id,
        )
        if store.file:
            anchor_versions(client, store.file)
        check_lock()
        client.set_registered_model_alias(store.name, ALIAS, version.version)
    return version


def rollback(store: Store) -> tuple[str, str | None]:
    """Undo the last promotion. Gives the version that was champion, and the one that now is."""
    with registry_lock(store) as check_lock:
        current = champion(store)
        if current is None:
            raise InputError("there is no champion to roll back", "`domainmt promote` makes one.")
        previous = current.tags.get("replaced")
        if previous and previous not in {str(version.version) for version in versions(store)}:
            cause = f"version {previous}, which was champion before, has been deleted"
            raise InputError(cause, "Promote a run with `domainmt promote --run ID --force`.")
        check_lock()
        if previous:
            store.client.set_registered_model_alias(store.name, ALIAS, previous)
        else:
            store.client.delete_registered_model_alias(store.name, ALIAS)
        store.client.set_model_version_tag(store.name, current.version, "rolled_back", "true")
    return str(current.version), previous
