"""The project's mlflow.db: making it, and keeping it true when its folder moves.

MLflow stores where each artifact lies, as an absolute address. Here runs and logged models have
theirs relative to the database's folder, where `mlflow ui` is started. Registered versions keep an
absolute one, so that `models:/NAME@champion` loads from anywhere, and it is renewed after a move.
"""

import sqlite3
from contextlib import closing
from pathlib import Path

from domainmt.storage import atomic

_LOCATIONS = {
    "experiments": "artifact_location",
    "runs": "artifact_uri",
    "logged_models": "artifact_location",
}


def create_database(file: Path) -> None:
    """Whole or not at all: MLflow cannot finish a database whose making was cut off."""
    from mlflow.store.tracking.sqlalchemy_store import SqlAlchemyStore

    with atomic(file) as scratch:
        SqlAlchemyStore(f"sqlite:///{scratch}", (file.parent / "mlruns").as_uri()).engine.dispose()


def make_relative(file: Path, experiment: str) -> None:
    """Cut the project's folder, wherever it was then, from an experiment's addresses."""
    relative = f"mlruns/{experiment}"
    with closing(_connect(file)) as database, database:
        query = "SELECT experiment_id, artifact_location FROM experiments WHERE name = ?"
        for number, old in database.execute(query, [experiment]).fetchall():
            if old.startswith("file:") and Path(old).parent.name == "mlruns":
                for table, column in _LOCATIONS.items():
                    database.execute(
                        f"UPDATE {table} SET {column} = :new || substr({column}, length(:old) + 1) "
                        f"WHERE experiment_id = :id AND substr({column}, 1, length(:old)) = :old",
                        {"new": relative, "old": old, "id": number},
                    )


def anchor_versions(file: Path) -> None:
    """Point the registered versions at where their models lie now."""
    with closing(_connect(file)) as database, database:
        query = (
            "SELECT source, storage_location, artifact_location FROM model_versions "
            "JOIN logged_models ON source = 'models:/' || model_id "
            "WHERE artifact_location LIKE 'mlruns/%'"
        )
        for source, stored, relative in database.execute(query).fetchall():
            if stored != (wanted := (file.parent / relative).as_uri()):
                update = "UPDATE model_versions SET storage_location = ? WHERE source = ?"
                database.execute(update, [wanted, source])


def _connect(file: Path) -> sqlite3.Connection:
    return sqlite3.connect(file, timeout=20)
