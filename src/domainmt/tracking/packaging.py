"""Ensembles into MLflow models, and back."""

import tempfile
import warnings
from dataclasses import asdict
from importlib.metadata import requires, version
from pathlib import Path
from urllib.parse import urlparse
from urllib.request import url2pathname

import mlflow
from mlflow.entities import LoggedModelOutput
from mlflow.exceptions import MlflowException
from mlflow.models import Model, ModelSignature
from mlflow.types import ColSpec, DataType, ParamSchema, ParamSpec, Schema
from mlflow.types.schema import Array
from packaging.requirements import Requirement

from domainmt.engines.settings import Decoding
from domainmt.errors import InputError
from domainmt.storage import PACKAGE, atomic, cache_folder, code_digest, digest, digest_of
from domainmt.tracking.store import Store, reason_for

# Of domainmt's dependencies, those that translation never needs. Its own code is in the model.
_NOT_FOR_TRANSLATION = {
    "dvc", "fastapi", "fastapi-offline", "prometheus-client", "typer", "uvicorn",
}  # fmt: skip
_SIGNATURE = ModelSignature(
    Schema([ColSpec("string", "text"), ColSpec("string", "doc", required=False)]),
    Schema(
        [
            ColSpec("string", "text"),
            ColSpec("long", "expert"),
            ColSpec("double", "confidence"),
            ColSpec("boolean", "fallback"),
            ColSpec("boolean", "repaired"),
            ColSpec(Array(DataType.string), "flags"),
            ColSpec("double", "quality"),
        ]
    ),
    ParamSchema([ParamSpec("level", "string", "")]),
)


def log_ensemble(
    store: Store, run_id: str, system: str, folder: Path, decoding: Decoding, code: Path = PACKAGE
) -> str:
    """The id of the logged model. One that an earlier run logged is not stored again."""
    client, folder = store.client, folder.absolute()
    content = digest_of([digest(folder), asdict(decoding), code_digest(code)])
    same = client.search_logged_models([store.experiment_id], f"tags.content = '{content}'")
    for model in same:
        if model.status == "READY":
            return str(model.model_id)
    # An upload of this run's that was cut off is made again, under the same id.
    run = client.get_run(run_id)
    model = next((model for model in same if model.source_run_id == run_id), None)
    model = model or client.create_logged_model(
        store.experiment_id, system, run_id, {"content": content}, run.data.params
    )
    with tempfile.TemporaryDirectory() as scratch:
        saved = Path(scratch) / "model"
        _save(saved, folder, decoding, code, Model(run_id=run_id, model_id=model.model_id))
        with store.files(), store.long_timeout():
            client.log_model_artifacts(model.model_id, str(saved))
    outputs = run.outputs.model_outputs if run.outputs else []
    if model.model_id not in {output.model_id for output in outputs}:
        client.log_outputs(run_id, [LoggedModelOutput(model.model_id, 0)])
    client.finalize_logged_model(model.model_id, "READY")
    return str(model.model_id)


def _save(target: Path, folder: Path, decoding: Decoding, code: Path, model: Model) -> None:
    # MLflow asks for an input example, and would load the whole model to try it.
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        mlflow.pyfunc.save_model(
            str(target),
            mlflow_model=model,
            python_model=str(code / "tracking" / "pyfunc.py"),
            artifacts={"ensemble": str(folder)},
            model_config=asdict(decoding),
            code_paths=[str(code)],
            signature=_SIGNATURE,
            pip_requirements=requirements(),
        )


def requirements() -> list[str]:
    """What a logged model needs, at the installed versions. A new dependency is among them."""
    declared = map(Requirement, requires("domainmt") or ())
    names = {each.name for each in declared if not each.marker or each.marker.evaluate()}
    # A local version, as in torch's 2.13.0+cpu, is on no public index.
    return [f"{n}=={version(n).partition('+')[0]}" for n in sorted(names - _NOT_FOR_TRANSLATION)]


def fetch_model(store: Store, uri: str) -> Path:
    """A local folder for a model URI. The embedded store's own is used where it lies."""
    client = store.client
    try:
        kind, _, path = uri.partition(":/")
        if kind == "models" and "@" in path:
            uri = client.get_model_version_by_alias(*path.rsplit("@", 1)).source
        elif kind == "models" and path.rpartition("/")[2].isdecimal():
            uri = client.get_model_version(*path.rsplit("/", 1)).source
        if not uri.startswith("models:/m-"):
            with store.files(), store.long_timeout():
                return Path(mlflow.artifacts.download_artifacts(uri)).absolute()
        model = client.get_logged_model(uri.removeprefix("models:/"))
        location = urlparse(model.artifact_location)
        if location.scheme in ("", "file"):
            return (store.file.parent if store.file else Path()) / url2pathname(location.path)
        folder = cache_folder("models") / model.model_id
        if not folder.is_dir():
            with atomic(folder) as scratch, store.long_timeout():
                mlflow.artifacts.download_artifacts(uri, dst_path=str(scratch))
        return folder
    except (MlflowException, OSError) as error:
        cause = f"cannot fetch the model '{uri}' ({reason_for(error)})"
        raise InputError(cause, "`domainmt runs` lists the versions.") from None
