"""The project's MLflow store."""

import os
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import mlflow
from filelock import FileLock
from mlflow import MlflowClient
from mlflow.entities import Run
from mlflow.exceptions import MlflowException

from domainmt.errors import InputError

_VARIABLE = "MLFLOW_TRACKING_URI"


@dataclass(frozen=True)
class Store:
    """mlflow.db and mlruns/ in `root`, where plain `mlflow ui` looks, or MLFLOW_TRACKING_URI."""

    root: Path
    name: str  # of the experiment, and of the registered model

    @property
    def remote(self) -> bool:
        """Whether a tracking server keeps the runs, and decides where their files go."""
        return self.uri.startswith(("http", "databricks"))

    @cached_property
    def uri(self) -> str:
        return os.environ.get(_VARIABLE) or f"sqlite:///{self.root / 'mlflow.db'}"

    @cached_property
    def client(self) -> MlflowClient:
        chosen = _VARIABLE in os.environ
        mlflow.set_tracking_uri(self.uri)  # for the parts of MLflow that take no client
        if not chosen:  # that call exports it, where it would pass for the user's choice
            os.environ.pop(_VARIABLE, None)
        with self.lock("store"):  # the first use creates the database
            try:
                client = MlflowClient(self.uri)
                client.get_experiment_by_name(self.name)
            except MlflowException as error:
                cause = f"cannot open the MLflow store ({str(error).strip().splitlines()[0]})"
                raise InputError(cause, "Check MLFLOW_TRACKING_URI, or unset it.") from None
        return client

    @cached_property
    def experiment_id(self) -> str:
        client = self.client
        with self.lock("store"):
            experiment = client.get_experiment_by_name(self.name)
            if experiment is None:
                files = None if self.remote else (self.root / "mlruns" / self.name).as_uri()
                return str(client.create_experiment(self.name, files))
        if experiment.lifecycle_stage != "active":
            raise InputError(
                f"the MLflow experiment '{self.name}' has been deleted",
                "Bring it back with `mlflow experiments restore`, or change tracking.name.",
            )
        return str(experiment.experiment_id)

    def runs(self, condition: str, most: int = 1000) -> list[Run]:
        """Runs that meet an MLflow search condition, newest first."""
        return list(self.client.search_runs([self.experiment_id], condition, max_results=most))

    def lock(self, name: str) -> FileLock:
        """Held against the other processes that work in this project."""
        folder = self.root / ".domainmt"
        folder.mkdir(parents=True, exist_ok=True)
        return FileLock(folder / f"{name}.lock")
