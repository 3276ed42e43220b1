"""`domainmt init`: a git and DVC project on the user's files."""

import random
import shutil
import subprocess
import sys
from collections.abc import Sequence
from contextlib import chdir
from pathlib import Path
from typing import Any

from domainmt.corpus.planning import REMOTE
from domainmt.corpus.reading import read_corpus
from domainmt.errors import InputError
from domainmt.models.architecture import SCRATCH
from domainmt.pipeline.local_models import watch_local_models
from domainmt.pipeline.params import Languages, Params, load_params
from domainmt.pipeline.paths import DATA, PARAMS, PARTS
from domainmt.pipeline.settings import check_settings, overlay, read_yaml, write_yaml
from domainmt.progress import progress
from domainmt.project.data import copy_data
from domainmt.project.templates import read_preset, template, write_pipeline
from domainmt.storage import remove, write_text

_SAMPLE = 500  # sentences whose length stands for the corpus's
_MANY = 10  # pairs. A project may start on fewer, and get its text later.
# The adapters of params.yaml cannot train a new model.
_FROM_SCRATCH = {
    "method": "full",
    "batch_tokens": 4096,
    "label_smoothing": 0.1,
    "dropout": 0.1,
    "checks_per_epoch": 1,
}
_SCRATCH_SETTINGS = {
    "split": {"max_train": None},
    "baseline": _FROM_SCRATCH | {"epochs": 30, "rate": 5e-4, "schedule": "inverse-sqrt"},
    "experts": _FROM_SCRATCH | {"epochs": 5, "rate": 1.25e-4},
}
_IGNORED = "/.domainmt/\n/artifacts/\n/data\n/mlflow.db*\n/mlruns/\n"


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
    """
    changes: dict[str, Any] = read_preset(preset) if preset else {}
    stated, fetched = changes.get("languages", {}), changes.get("data", {}).get("train", [])
    src, tgt = src or stated.get("src"), tgt or stated.get("tgt")
    if not (src and tgt):
        raise InputError("the languages are not known", "Give --src and --tgt.")
    if not (paths or (fetched and all(name.startswith(REMOTE) for name in fetched))):
        raise InputError("there is no text", "Give --data, or a preset that names its corpora.")
    Languages(src, tgt)
    if root.exists() and (not root.is_dir() or any(root.iterdir())):
        raise InputError("it exists, and is not an empty folder", "Choose a new one.", file=root)
    if inside := next((p for p in paths if root.resolve().is_relative_to(Path(p).resolve())), None):
        raise InputError(f"it is inside its own data, {inside}", "Put it elsewhere.", file=root)
    if not shutil.which("git"):
        raise InputError("git is not installed", "Install it: DVC needs it.")
    if encoding:
        overlay(changes, {"data": {"encoding": encoding}})
    encoding = changes.get("data", {}).get("encoding")
    pairs, sample = _survey(paths, src, tgt, encoding) if paths else (0, [])
    params, report = _choose_params(pairs, sample, src, tgt, model, changes)

    existed = root.exists()
    try:
        params["data"]["train"][:] = copy_data(paths or list(fetched), root, src, tgt)
        write_yaml(root / PARAMS, params)
        write_text(root / ".gitignore", _IGNORED)
        _start_version_control(root)
    except BaseException:
        for made in list(root.iterdir()) if existed else [root]:
            remove(made)
        raise
    text = f"with {pairs:,} pairs in {DATA}/" if paths else f"which will fetch {', '.join(fetched)}"
    return f"Made {root}, {text}.\n{report}\nNext: cd {root} && dvc repro"


def _survey(
    paths: Sequence[str], src: str, tgt: str, encoding: str | None
) -> tuple[int, list[str]]:
    """The number of pairs, and an even sample of their sources."""
    rng, count = random.Random(0), 0
    sample: list[str] = []
    pairs = read_corpus(paths, src, tgt, encoding=encoding)
    for count, pair in enumerate(progress("reading", "pairs", pairs), 1):
        if count <= _SAMPLE:
            sample.append(pair.src)
        elif (place := rng.randrange(count)) < _SAMPLE:
            sample[place] = pair.src
    if len(set(sample)) < len(PARTS) and count >= _MANY:
        cause = f"the {count:,} pairs are nearly all duplicates of {sample[0][:60]!r}"
        raise InputError(cause, "Train, dev and test each need text of their own. Check the files.")
    return count, sample


def _choose_params(
    pairs: int, sample: list[str], src: str, tgt: str, model: str | None, preset: Any
) -> tuple[Any, str]:
    """With no `pairs`, the text is yet to be fetched, and nothing is fitted to it."""
    from domainmt.domains.embedding import usual_layer
    from domainmt.project.backbones import choose_backbone
    from domainmt.project.sizing import estimate_seconds, fit_sizes, measure_cost, scratch_cost

    tree, cost, fetched = read_yaml(template(PARAMS)), None, True
    name = model or preset.get("backbone", {}).get("name")
    if name != SCRATCH:
        backbone, fetched = choose_backbone(src, tgt, name)
        name = backbone.location
        cost = measure_cost(backbone, sample) if fetched and pairs else None
    if pairs:
        overlay(tree, fit_sizes(pairs, cost, check_settings(tree, Params, PARAMS)))
    if name == SCRATCH:
        overlay(tree, _SCRATCH_SETTINGS)
        layers = {**tree["scratch"], **preset.get("scratch", {})}["encoder_layers"]
        tree["embed"]["layer"] = usual_layer(layers)
    elif fetched:
        tree["embed"]["layer"] = usual_layer(backbone.config.num_hidden_layers)
    overlay(tree, preset)
    overlay(tree, {"languages": {"src": src, "tgt": tgt}, "backbone": {"name": name}})
    params = check_settings(tree, Params, PARAMS)
    if name == SCRATCH and pairs:
        cost = scratch_cost(params.scratch, sample)

    lines = [f"Backbone: {name}."]
    if (cap := params.split.max_train) and cap < pairs:
        lines.append(
            f"Training is capped at {cap:,} pairs{' a label' * params.split.quotas}. "
            f"split.max_train in {PARAMS} changes that."
        )
    if cost:
        minutes = max(1, round(estimate_seconds(pairs, cost, params) / 60))
        duration = f"{minutes} minutes" if minutes < 120 else f"{minutes / 60:,.0f} hours"
        lines.append(f"Estimated time on this machine: about {duration}.")
    if not fetched:
        lines.append(f"It could not be fetched. If that lasts, change backbone.name in {PARAMS}.")
    return tree, "\n".join(lines)


def _start_version_control(root: Path) -> None:
    dvc = [sys.executable, "-m", "dvc"]
    with chdir(root):
        _call("git", "init", "--quiet")
        _call(*dvc, "init", "--quiet")
        write_text(Path(".dvc/config"), "[core]\n    analytics = false\n    check_update = false\n")
        write_pipeline(Path())
        watch_local_models(Path(), load_params(PARAMS))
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
