"""`domainmt upgrade`: the installed version's pipeline and settings, with the user's edits."""

import difflib
import re
import shutil
from dataclasses import is_dataclass
from pathlib import Path
from typing import Any

from pydantic_core import to_jsonable_python
from ruamel.yaml.comments import CommentedMap

from domainmt.errors import InputError
from domainmt.pipeline.local_models import forget_local_models, watch_local_models
from domainmt.pipeline.params import Params, load_params
from domainmt.pipeline.paths import (
    PARAMS,
    PIN,
    PIPELINE,
    UNEDITED_PIPELINE,
    pipeline_folders,
    way_to_root,
)
from domainmt.pipeline.settings import check_settings, read_yaml, write_yaml, yaml_text
from domainmt.project.merging import merge
from domainmt.project.templates import join_languages, project_pipeline, template, write_pipeline

# Release 0.1.0 left no unedited copy in its projects.
_FIRST_VERSION = "0.1.0+4d8e718ce00d"
_FIRST_PIPELINE = Path(__file__).with_name("dvc-0.1.0.yaml")


def upgrade_project(root: Path, reset: bool = False) -> str:
    """Follow the installed version, wholly or not at all, and say what was done.

    With `reset`, the edits to dvc.yaml are set aside in a file, and not carried over.
    """
    if not (root / PIN).exists():
        cause = "this project has no pinned version, so init did not make it"
        raise InputError(cause, "A checkout is upgraded with `git pull`.", file=root)
    folders = pipeline_folders(root)
    params = {folder: _completed_params(folder / PARAMS) for folder in folders}
    edited = {folder: None if reset else _with_edits(root, folder) for folder in folders}
    note = f"Your edits to {PIPELINE} are kept. " if any(edited.values()) else ""
    for folder in folders:
        if reset:
            copy = _set_aside(folder / PIPELINE).relative_to(root)
            note += f"Your {copy.with_name(PIPELINE.name)} is now {copy.name}. "
        write_yaml(folder / PARAMS, params[folder])
        version = write_pipeline(folder, edited[folder])
        watch_local_models(folder, load_params(folder / PARAMS))
    if folders != [root]:
        join_languages(root)
    return f"The project now follows domainmt {version}. {note}Run `dvc repro`."


def _completed_params(file: Path) -> CommentedMap:
    """DVC refuses a stage that lists a missing key, so each gets the value that it stood for."""
    params, defaults = read_yaml(file), read_yaml(template(PARAMS))
    for section, values in defaults.items():
        params.setdefault(section, values)
    _add_missing(params, defaults, check_settings(params, Params, file))
    return params


def _add_missing(tree: CommentedMap, defaults: CommentedMap, settings: Any) -> None:
    for place, key in enumerate(defaults):
        value = getattr(settings, key)
        if key not in tree:
            tree.insert(min(place, len(tree)), key, to_jsonable_python(value))
            if key in defaults.ca.items and not isinstance(tree[key], dict | list):
                tree.ca.items[key] = defaults.ca.items[key]
        elif is_dataclass(value):
            _add_missing(tree[key], defaults[key], value)


def _with_edits(root: Path, folder: Path) -> CommentedMap | None:
    """The new pipeline with the user's edits, or None if there are none."""
    edited, new = read_yaml(folder / PIPELINE), project_pipeline(way_to_root(folder))
    forget_local_models(edited)  # they are no edit of the user's, and are written again
    copy = root / UNEDITED_PIPELINE
    is_first = (root / PIN).read_text().strip() == _FIRST_VERSION or not copy.exists()
    old = read_yaml(_FIRST_PIPELINE if is_first else copy)
    comments = _comments(edited) - _comments(old)
    if not edited.get("stages") or (edited == old and not comments):
        return None
    edits = _difference(old, edited)
    clashes = [*merge(edited, old, new), *sorted(comments - _comments(edited))]
    if clashes:
        raise InputError(
            f"the new version changes what you have edited: {', '.join(clashes)}",
            "Nothing was changed. Run `domainmt upgrade --reset`, which sets your file aside, "
            f"and make these edits again:\n{edits}",
            file=folder / PIPELINE,
        )
    return edited


def _difference(old: CommentedMap, edited: CommentedMap) -> str:
    before, after = (yaml_text(tree).splitlines() for tree in (old, edited))
    return "\n".join(difflib.unified_diff(before, after, "unedited", "yours", lineterm=""))


def _comments(tree: CommentedMap) -> set[str]:
    return set(re.findall(r"(?<!\S)#.*", yaml_text(tree)))


def _set_aside(file: Path) -> Path:
    copy = file
    while copy.exists():
        copy = copy.with_name(f"{copy.name}.old")
    shutil.copyfile(file, copy)
    return copy
