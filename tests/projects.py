"""Projects for tests, and two ways to run their pipelines."""

import os
import re
import shutil
import subprocess
import sys
import uuid
from contextlib import chdir
from functools import reduce
from operator import getitem
from pathlib import Path
from unittest import mock

from domainmt.pipeline.runner import run_stage
from domainmt.pipeline.settings import overlay, read_yaml, write_yaml
from domainmt.project.creation import create_project
from tests import tiny

CHECKOUT = Path(__file__).parents[1]

QUICK = {
    "split": {"max_dev": 24, "max_test": 24},
    "baseline": {"method": "full", "rate": 2e-3, "epochs": 4, "checks_per_epoch": 1},
    "cluster": {"k": 3},
    "experts": {"min_pairs": 5, "checks_per_epoch": 1},
    "ensemble": {"blend": False, "gate": False},
    "systems": ["concat", "routed-sentence"],
    "decode": {"beam": 2},
    "evaluate": {"against": "concat", "resamples": 100},
}


def make_project(folder, backbone):
    """What `init` makes on the made-up corpus, with settings for a tiny model."""
    data, root = tiny.write_corpus(folder / "corpus", tiny.corpus()), folder / "project"
    create_project(root, [str(data)], "en", "de", None, backbone.location)
    set_params(root, QUICK)
    return root


def commit(root, message):
    """What is staged, and every change to a tracked file."""
    author = "-c", "user.name=test", "-c", "user.email=test@localhost"
    sh(root, "git", *author, "commit", "-qam", message)


def copy_checkout(target):
    """The files that git tracks, as they are now, committed in a new repository."""
    for name in sh(CHECKOUT, "git", "ls-files").splitlines():
        if (CHECKOUT / name).exists():
            (target / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(CHECKOUT / name, target / name)
    sh(target, "git", "init", "-q")
    sh(target, "git", "add", "--all")
    commit(target, "Copy")
    return target


def set_params(root, changes):
    params = read_yaml(root / "params.yaml")
    overlay(params, changes)
    write_yaml(root / "params.yaml", params)


def run_in_process(root):
    """Every stage, as one pipeline run. Much quicker than DVC, which starts Python for each."""
    name = str(uuid.uuid4())
    with chdir(root), mock.patch("domainmt.tracking.provenance.pipeline_id", lambda: name):
        for stage in stage_names(root):
            run_stage(stage)


def stage_names(root):
    """As DVC names them, in the order of dvc.yaml, where each follows those that it needs."""
    params, names = read_yaml(root / "params.yaml"), []
    for name, stage in read_yaml(root / "dvc.yaml")["stages"].items():
        if "foreach" in stage:
            items = reduce(getitem, stage["foreach"].strip("${}").split("."), params)
            names += [f"{name}@{item}" for item in items]
        else:
            names.append(name)
    return names


def environment(programs=None):
    programs = programs or Path(sys.executable).parent
    return os.environ | {"PATH": f"{programs}{os.pathsep}{os.environ['PATH']}"}


def sh(folder, *command, stdin="", env=None):
    """The stdout of a command that must succeed."""
    done = subprocess.run(
        command, cwd=folder, input=stdin, env=env or environment(), capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout[-2000:] + done.stderr[-4000:]
    return done.stdout


def systems_in(text):
    """The rows of the first table of scores that the text has."""
    [rows, *_] = re.findall(r"(?ms)^system +BLEU.*?$(.*?)\n\n", text)
    return re.findall(r"(?m)^\w\S*", rows)


def stages_run(output):
    """From what `dvc repro` printed."""
    return [line.split("'")[1] for line in output.splitlines() if line.startswith("Running stage")]
