"""`domainmt init`: a git and DVC project on the user's files."""

import shutil
import subprocess
import sys
from collections.abc import Mapping, Sequence
from contextlib import chdir
from pathlib import Path
from typing import Any

from domainmt.corpus.reading import NothingUsable, read_corpus
from domainmt.corpus.remote import REMOTE
from domainmt.errors import InputError
from domainmt.formats.columns import NoColumns
from domainmt.pipeline.local_models import watch_local_models
from domainmt.pipeline.params import Languages, load_params
from domainmt.pipeline.paths import DATA, LANGUAGES, PARAMS, pipeline_folders
from domainmt.pipeline.pin import check_pin
from domainmt.pipeline.settings import overlay, write_yaml
from domainmt.project.choices import Choice, choose_params
from domainmt.project.data import copy_data
from domainmt.project.languages import all_languages, split_languages
from domainmt.project.templates import join_languages, read_preset, write_pipeline
from domainmt.storage import remove, write_text
from domainmt.text.languages import MissingLanguage, language_tag

_IGNORED = "/.domainmt/\n/artifacts/\n/data\n/mlflow.db*\n/mlruns/\n"
_IGNORED_FOR_A_LANGUAGE = "/.domainmt/\n/artifacts/\n"


def create_project(
    root: Path,
    paths: Sequence[str],
    src: str | None,
    tgt: str | None,
    preset: str | None,
    model: str | None,
    encoding: str | None = None,
) -> str:
    """Make the project, whole or not at all, and say what was chosen and what to do next.

    A preset may stand in for the paths and the languages. Its corpora are fetched by the pipeline.
    `tgt` may list several languages. A project of several, given no paths, gains these.
    """
    changes: dict[str, Any] = read_preset(preset) if preset else {}
    if encoding:
        overlay(changes, {"data": {"encoding": encoding}})
    if tgt and not paths and pipeline_folders(root) not in ([], [root]):
        return _add_languages(root, src, tgt, model, changes)
    stated, fetched = changes.get("languages", {}), changes.get("data", {}).get("train", [])
    src, tgt = src or stated.get("src"), tgt or stated.get("tgt")
    if not (src and tgt):
        raise InputError("the languages are not known", "Give --src and --tgt.")
    tgts = _new_languages(src, tgt, [])
    _check_start(root, paths, fetched)
    own = _paths_by_language(paths, src, tgts, changes)
    choices = {each: choose_params(own[each], src, each, model, changes) for each in tgts}

    existed = root.exists()
    try:
        listed = copy_data(paths or list(fetched), root, src, tgts)
        for each, choice in choices.items():
            train = (name for path, name in listed.items() if path in own[each] or not paths)
            choice.params["data"]["train"][:] = list(train)
        if len(tgts) > 1:
            _write_languages(root, choices)
        else:
            write_yaml(root / PARAMS, choices[tgts[0]].params)
        write_text(root / ".gitignore", _IGNORED)
        _start_version_control(root)
    except BaseException:
        for made in list(root.iterdir()) if existed else [root]:
            remove(made)
        raise
    from domainmt.project.rehearsal import rehearse

    rehearse()
    pairs = sum(choice.pairs for choice in choices.values())
    text = f"with {pairs:,} pairs in {DATA}/" if paths else f"which will fetch {', '.join(fetched)}"
    return _summary(f"Made {root}, {text}.", root, choices, named=len(tgts) > 1)


def _add_languages(
    root: Path, src: str | None, tgt: str, model: str | None, changes: dict[str, Any]
) -> str:
    """They read all of data/, and the corpora that the first language fetches."""
    first, *_ = present = all_languages(root)
    with chdir(first.folder):
        check_pin()
    src, data = src or first.src, first.params.data
    tgts = _new_languages(src, tgt, [each.folder.name for each in present])
    name = first.name.removesuffix(f"-{first.folder.name}")
    settings = {"data": {"encoding": data.encoding}, "tracking": {"name": name}}
    overlay(settings, changes)
    fetched = [path for path in data.train if path.startswith(REMOTE)]
    local = [str(root / DATA)] * (len(fetched) < len(data.train))
    choices = {each: choose_params(local + fetched, src, each, model, settings) for each in tgts}
    for choice in choices.values():
        choice.params["data"]["train"][:] = [DATA.name] * len(local) + fetched
    for folder in _write_languages(root, choices):
        _write_pipeline(folder)
    return _summary(f"Added {', '.join(tgts)} to {root}.", root, choices, named=True)


def _new_languages(src: str, tgt: str, present: list[str]) -> list[str]:
    tgts = split_languages(tgt)
    for place, each in enumerate(tgts):
        Languages(src, each)
        if language_tag(each) in (*present, *map(language_tag, tgts[:place])):
            raise InputError(f"the project would have '{each}' twice", "Leave it out of --tgt.")
    return tgts


def _check_start(root: Path, paths: Sequence[str], fetched: Sequence[str]) -> None:
    if root.exists() and (not root.is_dir() or any(root.iterdir())):
        raise InputError("it exists, and is not an empty folder", "Choose a new one.", file=root)
    if not (paths or (fetched and all(name.startswith(REMOTE) for name in fetched))):
        raise InputError("there is no text", "Give --data, or a preset that names its corpora.")
    if inside := next((p for p in paths if root.resolve().is_relative_to(Path(p).resolve())), None):
        raise InputError(f"it is inside its own data, {inside}", "Put it elsewhere.", file=root)
    if not shutil.which("git"):
        raise InputError("git is not installed", "Install it: DVC needs it.")


def _paths_by_language(
    paths: Sequence[str], src: str, tgts: list[str], changes: dict[str, Any]
) -> dict[str, list[str]]:
    """Such as de.po for one and fr.po for another. What none can read stays, and is refused."""

    def lacks(path: str, tgt: str) -> bool:
        try:
            next(read_corpus([path], src, tgt, encoding=changes.get("data", {}).get("encoding")))
        except InputError as error:
            return isinstance(error, MissingLanguage | NoColumns | NothingUsable)
        return False

    if len(tgts) == 1 or len(paths) == 1:
        return {tgt: list(paths) for tgt in tgts}
    readers = {path: [tgt for tgt in tgts if not lacks(path, tgt)] or tgts for path in paths}
    return {tgt: [path for path in paths if tgt in readers[path]] or list(paths) for tgt in tgts}


def _write_languages(root: Path, choices: Mapping[str, Choice]) -> list[Path]:
    folders = [root / LANGUAGES / language_tag(tgt) for tgt in choices]
    for folder, choice in zip(folders, choices.values(), strict=True):
        choice.params["tracking"]["name"] += f"-{folder.name}"
        write_yaml(folder / PARAMS, choice.params)
        write_text(folder / ".gitignore", _IGNORED_FOR_A_LANGUAGE)
    join_languages(root)
    return folders


def _write_pipeline(folder: Path) -> None:
    write_pipeline(folder)
    watch_local_models(folder, load_params(folder / PARAMS))


def _summary(first: str, root: Path, choices: Mapping[str, Choice], named: bool) -> str:
    lines = [first]
    for tgt, choice in choices.items():
        if named:
            lines.append(f"{tgt}: {choice.pairs:,} pairs" if choice.pairs else f"{tgt}:")
        lines += (f"{'  ' * named}{note}" for note in choice.notes)
    if all(times := [choice.seconds or 0 for choice in choices.values()]):
        minutes = max(1, round(sum(times) / 60))
        duration = f"{minutes} minutes" if minutes < 120 else f"{minutes / 60:,.0f} hours"
        lines.append(f"Estimated time on this machine: about {duration}.")
    return "\n".join([*lines, f"Next: cd {root} && dvc repro"])


def _start_version_control(root: Path) -> None:
    dvc = [sys.executable, "-m", "dvc"]
    with chdir(root):
        _call("git", "init", "--quiet")
        _call(*dvc, "init", "--quiet")
        write_text(Path(".dvc/config"), "[core]\n    analytics = false\n    check_update = false\n")
        for folder in pipeline_folders(Path()) or [Path()]:
            _write_pipeline(folder)
        _call(*dvc, "add", "--quiet", str(DATA))
        _call("git", "add", "--all")
        # `dvc exp run` needs a first commit, even where git has not been told who its user is.
        known = subprocess.run(["git", "var", "GIT_AUTHOR_IDENT"], capture_output=True, check=False)
        author = ["-c", "user.name=domainmt", "-c", "user.email=domainmt@localhost"]
        _call("git", *(author if known.returncode else []), "commit", "-qm", "Start the project")


def _call(*command: str) -> None:
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode:
        raise OSError(f"`{' '.join(command)}` failed: {done.stderr.strip()}")
