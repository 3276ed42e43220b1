"""Reading a model that lies on this machine, without the seconds that MLflow takes to import."""

import os
import sqlite3
from contextlib import closing, suppress
from dataclasses import fields
from pathlib import Path

from ruamel.yaml import YAML, YAMLError

from domainmt.engines.settings import Decoding
from domainmt.errors import InputError

ALIAS = "champion"
_OTHER_STORES = ("MLFLOW_TRACKING_URI", "MLFLOW_REGISTRY_URI")
_LOCATION = """
    SELECT artifact_location FROM registered_model_aliases
    JOIN model_versions USING (name, version)
    JOIN logged_models ON source = 'models:/' || model_id
    WHERE model_versions.name = ? AND alias = ? AND lifecycle_stage = 'active'
"""


def champion_folder(root: Path, name: str) -> Path | None:
    """Where the project's own store has its champion. None leaves the question to MLflow."""
    if any(map(os.environ.get, _OTHER_STORES)):
        return None
    address = f"{(root / 'mlflow.db').as_uri()}?mode=ro"
    with suppress(sqlite3.Error), closing(sqlite3.connect(address, uri=True)) as database:
        match database.execute(_LOCATION, [name, ALIAS]).fetchall():
            case [(str(place),)] if place.startswith("mlruns/"):
                return root / place
    return None


def unpack_model(folder: Path) -> tuple[Path, Decoding]:
    """The ensemble inside an MLflow model, and the settings that it was evaluated with."""
    try:
        flavor = YAML(typ="safe").load(folder / "MLmodel")["flavors"]["python_function"]
        ensemble, settings = folder / flavor["artifacts"]["ensemble"]["path"], flavor["config"]
    except (FileNotFoundError, KeyError, TypeError, YAMLError):
        cause = "this is not a whole MLflow model that domainmt logged"
        raise InputError(cause, "`domainmt runs` lists the versions.", file=folder) from None
    if unknown := sorted(settings.keys() - {field.name for field in fields(Decoding)}):
        cause = f"a newer release made this model, with the setting '{unknown[0]}'"
        raise InputError(cause, "Upgrade domainmt.", file=folder)
    return ensemble, Decoding(**settings)
