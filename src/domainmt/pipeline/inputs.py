"""A stage's inputs, as DVC hashes them."""

from dvc.repo import Repo


def stage_inputs(*names: str) -> dict[str, dict[str, object]]:
    """For the named stages, or for all: each dependency's hash, and the params that are read."""
    with Repo(".") as repo:
        return {
            stage.addressing: {dep.def_path: dep.get_hash().value for dep in stage.deps}
            for stage in repo.index.stages
            if stage.cmd and (not names or stage.addressing in names)
        }
