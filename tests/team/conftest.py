"""One run through real DVC, which the tests of this folder start from."""

import os
import shutil
from dataclasses import dataclass
from pathlib import Path

import pytest

from domainmt.project.creation import create_project
from tests import tiny
from tests.projects import environment, set_params, sh
from tests.services import HOST, free_ports
from tests.team.watching import repro

# On top of the smoke preset: the fewest systems, and a recipe from which a tiny model learns.
SETTINGS = {
    "baseline": {"method": "full", "rate": 5e-3, "epochs": 25},
    "systems": ["concat", "routed-sentence"],
    "evaluate": {"against": "concat", "resamples": 100},
}


@dataclass(frozen=True)
class FirstRun:
    root: Path
    commit: str  # that it ran on
    port: int  # of its tracking server, which was down
    seconds: dict[str, float]  # of CPU time, by stage, in order
    printed: str

    def copy(self, target):
        """The project, without its credentials and the records that wait in it."""
        return shutil.copytree(
            self.root, target, ignore=shutil.ignore_patterns(".domainmt", "config.local")
        )


@pytest.fixture(scope="package")
def env(tmp_path_factory):
    """The environment of a user with a name, and no cloud account."""
    home = tmp_path_factory.mktemp("home")
    own = {name: value for name, value in environment().items() if not name.startswith("AWS_")}
    with pytest.MonkeyPatch.context() as patch:
        for name in os.environ.keys() - own.keys():
            patch.delenv(name)
        added = {
            **{f"GIT_{role}_NAME": "test" for role in ("AUTHOR", "COMMITTER")},
            **{f"GIT_{role}_EMAIL": "test@localhost" for role in ("AUTHOR", "COMMITTER")},
            "AWS_EC2_METADATA_DISABLED": "true",
            "AWS_CONFIG_FILE": str(home / "absent"),
            "AWS_SHARED_CREDENTIALS_FILE": str(home / "absent"),
            "NO_PROXY": HOST,
        }
        for name, value in added.items():
            patch.setenv(name, value)
        yield own | added


@pytest.fixture(scope="package")
def first_run(untrained, env, tmp_path_factory):
    folder, [port] = tmp_path_factory.mktemp("team"), free_ports(1)
    data, root = tiny.write_corpus(folder / "corpus", tiny.corpus()), folder / "a"
    create_project(root, [str(data)], "en", "de", "smoke", untrained("marian").location)
    set_params(root, SETTINGS)
    sh(root, "git", "commit", "-qam", "Choose the systems", env=env)
    commit = sh(root, "git", "rev-parse", "HEAD").strip()
    seconds, printed, _ = repro(root, env | {"MLFLOW_TRACKING_URI": f"http://{HOST}:{port}"})
    sh(root, "git", "add", "--all")
    sh(root, "git", "commit", "-qm", "Record the run", env=env)
    return FirstRun(root, commit, port, seconds, printed)
