"""The project's MLflow store."""

import os
import re
import sqlite3
from collections.abc import Iterator
from contextlib import AbstractContextManager, chdir, contextmanager, nullcontext
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import mlflow
from filelock import FileLock
from mlflow import MlflowClient
from mlflow.entities import Run
from mlflow.entities.model_registry import RegisteredModel
from mlflow.exceptions import MlflowException

from domainmt.errors import InputError
from domainmt.storage import reports_full_disk
from domainmt.tracking import database

MISSING, EXISTS = "RESOURCE_DOES_NOT_EXIST", "RESOURCE_ALREADY_EXISTS"
_VARIABLE = "MLFLOW_TRACKING_URI"
_TIMEOUT = "MLFLOW_HTTP_REQUEST_TIMEOUT"
_TRANSFER_SECONDS = 600  # a server passes a whole file on to its bucket before it answers
_DATABASES = ("sqlite", "postgresql", "mysql", "mssql")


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
    def file(self) -> Path | None:
        """The database, if it is a file. Relative addresses of artifacts start from its folder."""
        path = self.uri.removeprefix("sqlite:///")
        return Path(path).absolute() if path != self.uri else None

    @cached_property
    def client(self) -> MlflowClient:
        chosen, uri = _VARIABLE in os.environ, f"sqlite:///{self.file}" if self.file else self.uri
        with self.explained():
            mlflow.set_tracking_uri(uri)  # for the parts of MLflow that take no client
            if not chosen:  # that call exports it, where it would pass for the user's choice
                os.environ.pop(_VARIABLE, None)
            if self.file and not self.file.exists():
                with self._lock():
                    if not self.file.exists():
                        database.create_database(self.file)
            if uri.startswith(_DATABASES):
                _check_reachable(uri)
            client = MlflowClient(uri)
            client.get_experiment_by_name(self.name)
            if self.file:
                database.anchor_versions(client, self.file)
        return client

    @cached_property
    def experiment_id(self) -> str:
        client = self.client
        if client.get_experiment_by_name(self.name) is None:
            files = None if self.remote else (self.root / "mlruns" / self.name).as_uri()
            with ignoring(EXISTS):  # another was quicker
                if self.file == self.root / "mlflow.db":
                    database.create_movable_experiment(self.root / "mlflow.db", self.name)
                else:
                    client.create_experiment(self.name, files)
        experiment = client.get_experiment_by_name(self.name)
        if experiment.lifecycle_stage != "active":
            raise InputError(
                f"the MLflow experiment '{self.name}' has been deleted",
                "Bring it back with `mlflow experiments restore`, or change tracking.name.",
            )
        return str(experiment.experiment_id)

    def runs(self, condition: str, most: int = 1000) -> list[Run]:
        """Runs that meet an MLflow search condition, newest first."""
        return list(self.client.search_runs([self.experiment_id], condition, max_results=most))

    def registered_model(self, name: str) -> RegisteredModel | None:
        with ignoring(MISSING):
            return self.client.get_registered_model(name)
        return None

    def run(self, run_id: str) -> Run | None:
        """None after `mlflow gc`."""
        with ignoring(MISSING):
            return self.client.get_run(run_id)
        return None

    def files(self) -> AbstractContextManager[object]:
        """Artifacts are read and written inside this. It changes the working directory."""
        self.client  # noqa: B018  (opening it makes the folder)
        return chdir(self.file.parent) if self.file else nullcontext()

    @contextmanager
    def long_timeout(self) -> Iterator[None]:
        """For transfers. Other requests give up on a silent server within seconds."""
        usual = os.environ[_TIMEOUT]
        os.environ[_TIMEOUT] = str(max(int(usual), _TRANSFER_SECONDS))
        try:
            yield
        finally:
            os.environ[_TIMEOUT] = usual

    @contextmanager
    def explained(self) -> Iterator[None]:
        """Turn the store's failure into a message."""
        try:
            yield
        except (MlflowException, sqlite3.Error) as error:
            cause = f"cannot use the MLflow store at {_without_password(self.uri)}"
            remedy = f"Check {_VARIABLE}, or unset it." if os.environ.get(_VARIABLE) else ""
            raise InputError(f"{cause} ({reason_for(error)})", remedy) from error

    def _lock(self) -> FileLock:
        """Held against the other processes that work in this project."""
        folder = self.root / ".domainmt"
        folder.mkdir(parents=True, exist_ok=True)
        return FileLock(folder / "store.lock")


@contextmanager
def ignoring(*codes: str) -> Iterator[None]:
    """As `suppress`, for MLflow, whose errors are all of one class and differ in their code."""
    try:
        yield
    except MlflowException as error:
        if error.error_code not in codes:
            raise


def reason_for(error: BaseException) -> str:
    """The gist of a store's error, which may run to pages."""
    text = _without_password(str(error).strip()) or type(error).__name__
    if reports_full_disk(error):
        return "the disk is full"
    if "timeout exception" in text or "timed out" in text:
        return "the server does not answer"
    if found := re.search(r"\[(?:Errno|WinError) -?\d+\] ([\w ]+)|(too many \d+ error \w+)", text):
        return (found[1] or f"the server fails, with status {found[2].split()[2]}").lower()
    return text.splitlines()[0][:300]


def _without_password(text: str) -> str:
    return re.sub(r"(://[^/\s:@]*):[^/\s]*@", r"\1:***@", text)


def _check_reachable(uri: str) -> None:
    """Fail at once on a database that is down, which MLflow would try for minutes."""
    import sqlalchemy

    waiting = {"connect_timeout": 10} if uri.startswith(("postgresql", "mysql")) else {}
    try:
        engine = sqlalchemy.create_engine(uri, poolclass=sqlalchemy.NullPool, connect_args=waiting)
        with engine.connect() as connection:
            sqlalchemy.inspect(connection).get_table_names()
    except (sqlalchemy.exc.SQLAlchemyError, ImportError) as error:
        raise MlflowException(str(error)) from error
