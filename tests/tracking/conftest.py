import shutil

import pytest

from domainmt.tracking.database import create_database
from domainmt.tracking.store import Store


@pytest.fixture(scope="session")
def _empty_database(tmp_path_factory):
    file = tmp_path_factory.mktemp("store") / "mlflow.db"
    create_database(file)
    return file


@pytest.fixture
def store(_empty_database, tmp_path):
    """A project's own store, with nothing in it."""
    (tmp_path / "project").mkdir()
    shutil.copy(_empty_database, tmp_path / "project")
    opened = Store(tmp_path / "project", "domainmt")
    assert opened.file.exists()  # settles its address before a test names another
    return opened
