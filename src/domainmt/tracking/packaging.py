"""Ensembles into MLflow models, and back."""

import warnings
from dataclasses import asdict
from importlib.metadata import version
from pathlib import Path
from urllib.parse import urlparse
from urllib.request import url2pathname

import mlflow
from mlflow.exceptions import MlflowException
from mlflow.models import Model, ModelSignature
from mlflow.types import ColSpec, ParamSchema, ParamSpec, Schema

import domainmt
from domainmt.errors import InputError
from domainmt.storage import atomic, cache_folder, digest, digest_of
from domainmt.tracking.runs import PipelineRun
from domainmt.tracking.store import Store
from domainmt.translation.decoding import Decoding

# What translation imports. domainmt's own code travels inside the model.
_REQUIREMENTS = (
    "ctranslate2", "langcodes", "mlflow", "numpy", "pandas", "protobuf", "psutil", "pyarrow",
    "regex", "safetensors", "scipy", "sentencepiece", "torch", "tqdm", "transformers",
)  # fmt: skip
_SIGNATURE = ModelSignature(
    Schema([ColSpec("string", "text"), ColSpec("string", "doc", required=False)]),
    Schema(
        [
            ColSpec("string", "text"),
            ColSpec("long", "expert"),
            ColSpec("double", "confidence"),
            ColSpec("boolean", "fallback"),
            ColSpec("boolean", "repaired"),
        ]
    ),
    ParamSchema([ParamSpec("level", "string", "")]),
)


def log_ensemble(run: PipelineRun, system: str, folder: Path, decoding: Decoding) -> str:
    """The id of the logged model. One that an earlier run logged is not stored again."""
    store, package = run.store, Path(domainmt.__file__).parent
    code = [digest(file) for file in sorted(package.rglob("*.py"))]
    content = digest_of([digest(folder), asdict(decoding), code])
    for model in store.client.search_logged_models(
        [store.experiment_id], f"tags.content = '{content}'"
    ):
        if model.status == "READY":
            return str(model.model_id)
    # MLflow asks for an input example, and would load the whole model to try it.
    quiet = warnings.catch_warnings(action="ignore", category=UserWarning)
    with quiet, mlflow.start_run(run.id, store.experiment_id):
        logged = mlflow.pyfunc.log_model(
            name=system,
            python_model=str(package / "tracking" / "pyfunc.py"),
            artifacts={"ensemble": str(folder)},
            model_config=asdict(decoding),
            code_paths=[str(package)],
            signature=_SIGNATURE,
            pip_requirements=[
                f"{name}=={version(name).partition('+')[0]}" for name in _REQUIREMENTS
            ],
            tags={"content": content},
        )
    return str(logged.model_id)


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
            return Path(mlflow.artifacts.download_artifacts(uri))
        model = client.get_logged_model(uri.removeprefix("models:/"))
        location = urlparse(model.artifact_location)
        if location.scheme in ("", "file"):
            return Path(url2pathname(location.path))
        folder = cache_folder("models") / model.model_id
        if not folder.is_dir():
            with atomic(folder) as scratch:
                mlflow.artifacts.download_artifacts(uri, dst_path=str(scratch))
        return folder
    except (MlflowException, OSError) as error:
        cause = f"cannot fetch the model '{uri}' ({str(error).splitlines()[0]})"
        raise InputError(cause, "`domainmt runs` lists the versions.") from None


def unpack_model(folder: Path) -> tuple[Path, Decoding]:
    """The ensemble inside an MLflow model, and the settings that it was evaluated with."""
    try:
        flavor = Model.load(str(folder)).flavors["python_function"]
        return folder / flavor["artifacts"]["ensemble"]["path"], Decoding(**flavor["config"])
    except (MlflowException, KeyError):
        cause = "this is not an MLflow model that domainmt logged"
        raise InputError(cause, "`domainmt runs` lists the versions.", file=folder) from None
