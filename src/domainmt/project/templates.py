"""The checkout's dvc.yaml, params.yaml and presets, from which every project's are derived."""

from pathlib import Path

from ruamel.yaml.comments import CommentedMap, CommentedSeq

from domainmt.errors import InputError, suggest
from domainmt.memory.journal import start_folder
from domainmt.pipeline.params import Params
from domainmt.pipeline.paths import (
    DATA,
    PARAMS,
    PIN,
    PIPELINE,
    SUMMARY,
    UNEDITED_PIPELINE,
    pipeline_folders,
    way_to_root,
)
from domainmt.pipeline.pin import installed_version
from domainmt.pipeline.settings import check_settings, overlay, read_yaml, write_yaml
from domainmt.storage import write_text

_SOURCE = "src/domainmt"
_LEFTOVERS = ".*.partial"
_ALL_BUILT = "echo Every language is built. Next, run domainmt promote."
_ROOT_PIPELINE = f"""\
# Each language has its pipeline in languages/. `domainmt upgrade` lists them here anew.
stages:
  languages:
    cmd: {_ALL_BUILT}
"""


def template(name: str | Path) -> Path:
    """A wheel carries the files beside this module. An editable install has the checkout's own."""
    packaged = Path(__file__).with_name("files")
    return (packaged if packaged.is_dir() else Path(__file__).parents[3]) / name


def read_preset(name: str) -> CommentedMap:
    """A preset by its name, or a YAML file of the user's."""
    file = _preset_file(name, Path())
    changes, params = _with_bases(file, ()), read_yaml(template(PARAMS))
    overlay(params, changes)
    try:
        check_settings(params, Params, file)
    except InputError as error:  # its line number would be that of params.yaml
        raise InputError(error.cause, error.remedy, file=file) from None
    return changes


def _preset_file(name: str, folder: Path) -> Path:
    presets = {file.stem: file for file in sorted(template("presets").glob("*.yaml"))}
    file = presets.get(name, folder / name)
    if not file.is_file():
        raise InputError(f"there is no preset '{name}'", suggest(name, presets))
    return file


def _with_bases(file: Path, heirs: tuple[Path, ...]) -> CommentedMap:
    """A preset's settings, laid over those of the one that it `extends`."""
    if file.resolve() in heirs:
        raise InputError("it extends itself", "Take out one `extends`.", file=file)
    changes = read_yaml(file)
    if "extends" not in changes:
        return changes
    base = _preset_file(str(changes.pop("extends")), file.parent)
    merged = _with_bases(base, (*heirs, file.resolve()))
    overlay(merged, changes)
    return merged


def apply_preset(params_file: Path, name: str) -> None:
    params, changes = read_yaml(params_file), read_preset(name)
    if way_to_root(params_file.parent) != Path():  # these tell one language from the others
        changes.pop("languages", None)
        changes.pop("tracking", None)
    overlay(params, changes)
    check_settings(params, Params, params_file)
    write_yaml(params_file, params)


def project_pipeline(root: Path = Path()) -> CommentedMap:
    """The checkout's dvc.yaml, with the pinned version in place of the source.

    `root` is the project's, relative to the pipeline's folder.
    """
    pipeline = read_yaml(template(PIPELINE))
    for stage in pipeline["stages"].values():
        body = stage.get("do", stage)
        kept = [*(path for path in body["deps"] if not path.startswith(_SOURCE)), str(PIN)]
        body["deps"] = CommentedSeq(
            (root / path).as_posix() if Path(path) in (DATA, PIN) else path for path in kept
        )
    return pipeline


def write_pipeline(folder: Path, edited: CommentedMap | None = None) -> str:
    """Write dvc.yaml, its unedited copy and what it depends on. Gives the pinned version."""
    root = way_to_root(folder)
    pipeline, version = project_pipeline(root), installed_version()
    write_yaml(folder / PIPELINE, edited or pipeline)
    write_yaml(folder / root / UNEDITED_PIPELINE, pipeline)
    write_text(folder / root / PIN, version + "\n")
    _ignore_leftovers(folder / root / ".dvcignore")
    start_folder(folder)
    return version


def _ignore_leftovers(file: Path) -> None:
    """DVC would take what a killed stage was writing for a part of a later stage's input."""
    lines = file.read_text("utf-8").splitlines() if file.exists() else []
    if _LEFTOVERS not in lines:
        write_text(file, "\n".join([*lines, _LEFTOVERS, ""]))


def join_languages(root: Path) -> None:
    """Give the root a stage that follows each language's last, so that `dvc repro` builds all."""
    file = root / PIPELINE
    if not file.exists():
        write_text(file, _ROOT_PIPELINE)
    pipeline = read_yaml(file)
    stage = pipeline["stages"].setdefault("languages", {"cmd": _ALL_BUILT})
    stage["deps"] = [
        (folder.relative_to(root) / SUMMARY).as_posix() for folder in pipeline_folders(root)
    ]
    write_yaml(file, pipeline)
