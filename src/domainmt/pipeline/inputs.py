"""A stage's inputs, as DVC hashes them."""

import json
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from domainmt.pipeline.paths import PIPELINE, way_to_root

Inputs = dict[str, object]  # each dependency's hash, and for params.yaml the values that are read


def stage_inputs(*names: str) -> dict[str, Inputs]:
    """For the named stages, or for all.

    What the languages share goes by its path from the root, as in a project of one language.
    """
    from dvc.repo import Repo

    shared = f"{way_to_root().as_posix()}/"
    with Repo(".") as repo:
        return {
            stage.addressing: {
                dep.def_path.removeprefix(shared): dep.get_hash().value for dep in stage.deps
            }
            for stage in repo.index.stages
            if stage.cmd and stage.relpath == str(PIPELINE) and (not names or stage.name in names)
        }


@contextmanager
def hashed_ahead(name: str) -> Iterator[Callable[[], Inputs | None]]:
    """DVC takes a second for this, which another core can spend while the stage is imported.

    The function waits for the inputs. After None, `stage_inputs` tells what is wrong.
    """
    command = [sys.executable, "-P", "-m", __name__, name]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        answer = process.stdout
        assert answer
        yield lambda: json.loads(answer.readline() or "null")


if __name__ == "__main__":
    print(json.dumps(stage_inputs(sys.argv[1])[sys.argv[1]]), flush=True)
