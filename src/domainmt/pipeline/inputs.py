"""A stage's inputs, as DVC hashes them."""

from dvc.repo import Repo

from domainmt.pipeline.paths import PIPELINE, way_to_root


def stage_inputs(*names: str) -> dict[str, dict[str, object]]:
    """For the named stages, or for all: each dependency's hash, and the params that are read.

    What the languages share goes by its path from the root, as in a project of one language.
    """
    shared = f"{way_to_root().as_posix()}/"
    with Repo(".") as repo:
        return {
            stage.addressing: {
                dep.def_path.removeprefix(shared): dep.get_hash().value for dep in stage.deps
            }
            for stage in repo.index.stages
            if stage.cmd and stage.relpath == str(PIPELINE) and (not names or stage.name in names)
        }
