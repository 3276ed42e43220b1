"""The registered model's versions, and its `champion` alias."""

from collections.abc import Mapping

from mlflow.entities.model_registry import ModelVersion
from mlflow.exceptions import MlflowException

from domainmt.errors import InputError
from domainmt.tracking.candidates import Candidate
from domainmt.tracking.store import Store

ALIAS = "champion"


def champion(store: Store) -> ModelVersion | None:
    number = _aliases(store).get(ALIAS) if _is_registered(store) else None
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


def crown(store: Store, candidate: Candidate, reason: str, tags: Mapping[str, str]) -> ModelVersion:
    """Register the candidate, and move the alias to it. The version remembers whom it replaced."""
    client, previous = store.client, champion(store)
    if not _is_registered(store):
        client.create_registered_model(store.name)
    lineage = {"system": candidate.system, "dev": candidate.dev_digest, "reason": reason}
    if previous:
        lineage["replaced"] = str(previous.version)
    version = client.create_model_version(
        store.name,
        f"models:/{candidate.model_id}",
        candidate.run_id,
        {**lineage, **tags},
        description=reason,
        model_id=candidate.model_id,
    )
    client.set_registered_model_alias(store.name, ALIAS, version.version)
    return version


def rollback(store: Store) -> tuple[str, str | None]:
    """Undo the last promotion. Gives the version that was champion, and the one that now is."""
    with store.lock("registry"):
        current = champion(store)
        if current is None:
            raise InputError("there is no champion to roll back", "`domainmt promote` makes one.")
        previous = current.tags.get("replaced")
        if previous is None:
            store.client.delete_registered_model_alias(store.name, ALIAS)
        elif previous in {str(version.version) for version in versions(store)}:
            store.client.set_registered_model_alias(store.name, ALIAS, previous)
        else:
            cause = f"version {previous}, which was champion before, has been deleted"
            raise InputError(cause, "Promote a run with `domainmt promote --run ID --force`.")
        store.client.set_model_version_tag(store.name, current.version, "rolled_back", "true")
    return str(current.version), previous


def _aliases(store: Store) -> dict[str, str]:
    return dict(store.client.get_registered_model(store.name).aliases)


def _is_registered(store: Store) -> bool:
    try:
        store.client.get_registered_model(store.name)
    except MlflowException as error:
        if error.error_code != "RESOURCE_DOES_NOT_EXIST":
            raise
        return False
    return True
