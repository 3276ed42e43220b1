"""The checkout's dvc.yaml, params.yaml and presets, from which every project's are derived."""

from pathlib import Path

from ruamel.yaml.comments import CommentedMap, CommentedSeq

from domainmt.errors import InputError, suggest
from domainmt.pipeline.params import Params
from domainmt.pipeline.paths import PARAMS, PIN, PIPELINE, UNEDITED_PIPELINE
from domainmt.pipeline.pin import installed_version
from domainmt.pipeline.settings import check_settings, overlay, read_yaml, write_yaml
from domainmt.storage import write_text

_SOURCE = "src/domainmt"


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
    params = read_yaml(params_file)
    overlay(params, read_preset(name))
    check_settings(params, Params, params_file)
    write_yaml(params_file, params)


def project_pipeline() -> CommentedMap:
    """The checkout's dvc.yaml, with the pinned version in place of the source."""
    pipeline = read_yaml(template(PIPELINE))
    for stage in pipeline["stages"].values():
        body = stage.get("do", stage)
        kept = [path for path in body["deps"] if not path.startswith(_SOURCE)]
        body["deps"] = CommentedSeq([*kept, str(PIN)])
    return pipeline


def write_pipeline(root: Path, edited: CommentedMap | None = None) -> str:
    """Write dvc.yaml, its unedited copy and the pin, and give the pinned version."""
    pipeline, version = project_pipeline(), installed_version()
    write_yaml(root / PIPELINE, edited or pipeline)
    write_yaml(root / UNEDITED_PIPELINE, pipeline)
    write_text(root / PIN, version + "\n")
    return version
