import stat

import pytest
from dvc.config import Config
from dvc.repo import Repo

from domainmt.errors import InputError
from domainmt.project.remote import set_remote
from tests.projects import sh

S3 = ["s3://bucket/dvc", "endpointurl=http://127.0.0.1:9", "secret_access_key=hush=#1"]


@pytest.fixture
def root(tmp_path):
    sh(tmp_path, "git", "init", "-q")
    Repo.init(str(tmp_path)).close()
    return tmp_path


def options(root):
    config = Config(str(root / ".dvc"))
    return config["remote"][config["core"]["remote"]]


def test_the_address_goes_into_git_and_the_secret_does_not(root):
    printed = set_remote(root, S3)
    sh(root, "git", "add", "--all")
    staged = sh(root, "git", "diff", "--cached")

    assert "s3://bucket/dvc" in staged and "http://127.0.0.1:9" in staged
    assert "hush" not in staged + printed
    assert options(root)["secret_access_key"] == "hush=#1"
    assert stat.S_IMODE((root / ".dvc" / "config.local").stat().st_mode) == 0o600


def test_a_colleague_adds_credentials_and_git_sees_no_change(root):
    set_remote(root, S3[:2])
    before = (root / ".dvc" / "config").read_text()
    assert "dvc pull" in set_remote(root, ["access_key_id=me"])
    assert (root / ".dvc" / "config").read_text() == before
    assert options(root)["access_key_id"] == "me"


def test_another_service_does_not_inherit_the_credentials(root, monkeypatch):
    set_remote(root, S3)
    monkeypatch.chdir(root / ".dvc")
    set_remote(root, ["../../storage"])
    assert options(root)["url"] == str(root.parent / "storage")
    assert "hush" not in (root / ".dvc" / "config.local").read_text()


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["https://me:hush@127.0.0.1/dvc"], "holds a login"),
        (["https://hush@127.0.0.1/dvc"], "holds a login"),
        (["s3://bucket", "endpointurl=https://127.0.0.1/?sig=hush"], "holds a login or a query"),
        (["s3://bucket", "secret_key=hush"], "DVC refuses"),
        (["nonsense://bucket"], "DVC refuses"),
        (["s3://bucket", "hush"], "argument 2 is not of the form"),
        (["password=hush"], "no remote yet"),
    ],
)
def test_a_bad_remote_changes_nothing(root, words, message):
    with pytest.raises(InputError, match=message) as refused:
        set_remote(root, words)
    assert "hush" not in str(refused.value)
    assert not Config(str(root / ".dvc"))["remote"]


def test_a_secret_is_not_written_where_git_would_take_it(root):
    (root / ".dvc" / ".gitignore").write_text("")
    with pytest.raises(InputError, match="git would publish"):
        set_remote(root, S3)


def test_a_missing_plugin_is_named(root, monkeypatch):
    monkeypatch.setattr("domainmt.project.remote.find_spec", lambda _: None)
    assert "pip install dvc-webdav" in set_remote(root, ["webdavs://127.0.0.1/dvc"])
