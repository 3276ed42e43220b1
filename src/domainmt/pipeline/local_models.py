"""Models that params.yaml names by a path, as dependencies in dvc.yaml.

A name may just as well be one on the hub, which DVC would refuse as a missing file. So the
dependencies cannot be `${backbone.name}`, and are written out whenever the settings are read.
"""

import logging
import os
from pathlib import Path

from ruamel.yaml.comments import CommentedMap

from domainmt.pipeline.params import Params
from domainmt.pipeline.paths import ARTIFACTS, PIPELINE, way_to_root
from domainmt.pipeline.settings import read_yaml, write_yaml

log = logging.getLogger(__name__)

# The stages that read the model of each setting.
_READERS = {"backbone": ("audit", "backbone"), "outside": ("embed", "layers")}
_KEY = "local_models"  # in a stage's `meta`: the dependencies that were added here
_BESIDE_CHECKPOINT = ("dict*.txt", "*.model", "*.spm")


def watch_local_models(root: Path, params: Params) -> bool:
    """Make each stage that reads a model from disk depend on it alone. True if that is a change."""
    pipeline = read_yaml(root / PIPELINE)
    changed = [
        _depend(pipeline["stages"][stage], _files(root, getattr(params, setting).name))
        for setting, stages in _READERS.items()
        for stage in stages
        if stage in pipeline["stages"]
    ]
    if any(changed):
        write_yaml(root / PIPELINE, pipeline)
        log.info("%s now follows the models that params.yaml names by a path.", PIPELINE)
    return any(changed)


def forget_local_models(pipeline: CommentedMap) -> None:
    """Take out what `watch_local_models` wrote."""
    for stage in (pipeline.get("stages") or {}).values():
        if isinstance(stage.get("meta"), dict) and _KEY in stage["meta"]:
            _depend(stage, [])


def _depend(stage: CommentedMap, paths: list[str]) -> bool:
    """Whether the stage had to change."""
    deps, earlier = stage["deps"], stage.get("meta", {}).get(_KEY, [])
    added = [path for path in paths if path in earlier or path not in deps]
    if added == earlier:
        return False
    for path in set(earlier).intersection(deps):  # in place, which keeps the user's comments
        deps.remove(path)
    deps.extend(added)
    stage.setdefault("meta", {})[_KEY] = added
    if not added:
        del stage["meta"][_KEY]
    if not stage["meta"]:
        del stage["meta"]
    return True


def _files(root: Path, name: str) -> list[str]:
    """A folder, or a fairseq checkpoint with its vocabulary. A name on the hub has none."""
    found = [root / name] if (root / name).exists() else []
    if found and found[0].is_file():
        found += sorted(file for kind in _BESIDE_CHECKPOINT for file in found[0].parent.glob(kind))
    folder, project = root.resolve(), (root / way_to_root(root)).resolve()
    # To depend on the pipeline's own output would make a cycle.
    return [
        (Path(os.path.relpath(path, folder)) if path.is_relative_to(project) else path).as_posix()
        for path in map(Path.resolve, found)
        if not (path.is_relative_to(folder / ARTIFACTS) or folder.is_relative_to(path))
    ]
