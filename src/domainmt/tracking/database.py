"""The project's mlflow.db: making it, and keeping it true when its folder moves.

MLflow stores where each artifact lies, as an absolute address. Here runs and logged models have
theirs relative to the database's folder, where `mlflow ui` is started. Registered versions keep an
absolute one, so that `models:/NAME@champion` loads from anywhere, and it is renewed after a move.
"""

import sqlite3
from contextlib import closing, suppress
from pathlib import Path

from mlflow import MlflowClient
from mlflow.exceptions import MlflowException

from domainmt.storage import atomic


def create_database(file: Path) -> None:
    """Whole or not at all: MLflow cannot finish a database whose making was cut off."""
    from mlflow.store.tracking.sqlalchemy_store import SqlAlchemyStore

    with atomic(file) as scratch:
        SqlAlchemyStore(f"sqlite:///{scratch}", (file.parent / "mlruns").as_uri()).engine.dispose()


def create_movable_experiment(file: Path, name: str) -> None:
    """Runs and models take their addresses from this one, which a client would make absolute."""
    from mlflow.store.tracking.sqlalchemy_store import SqlAlchemyStore

    backend = SqlAlchemyStore(f"sqlite:///{file}", "mlruns")
    backend.artifact_root_uri = "mlruns"  # as the constructor has just done
    backend.create_experiment(name)


def anchor_versions(client: MlflowClient, file: Path) -> None:
    """Point the registered versions at where their models lie now.

    MLflow has no call that changes a version's address. Without this statement, its own
    `load_model` finds no version from another folder, nor an anchored one after a move.
    """
    for version in client.search_model_versions():
        with suppress(MlflowException):  # it is no logged model, or that has been deleted
            model = client.get_logged_model(version.source.removeprefix("models:/"))
            place = model.artifact_location
            stored = client.get_model_version_download_uri(version.name, version.version)
            if place.startswith("mlruns/") and stored != (wanted := (file.parent / place).as_uri()):
                with closing(sqlite3.connect(file, timeout=20)) as database, database:
                    update = "UPDATE model_versions SET storage_location = ? WHERE source = ?"
                    database.execute(update, [wanted, version.source])
