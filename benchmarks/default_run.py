"""The default run of this commit, beside that of another, each in a new clone and on all cores.

Fetching the corpus and the model is not timed, nor any compiling that `make install` does at that
commit. Run it on an idle machine.
"""

import argparse
import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

from pipelines import T5, estimated_minutes, metrics
from reporting import Figure, report

from domainmt.models.backbone import Backbone

CHECKOUT = Path(__file__).resolve().parents[1]
RELEASE = "181ab07"


class Run(NamedTuple):
    minutes: float
    cpu_minutes: float
    test_bleu: float  # of the best system
    dev_bleu: float  # of concat-cont
    pairs_a_second: float  # in the stages that train concat and concat-cont, start-up included


def run(commit: str, folder: Path) -> Run:
    env = os.environ | {
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
        "PYTHONPATH": str(folder / "src"),
        "DOMAINMT_CACHE": str(folder.with_suffix(".cache")),
    }
    env.pop("MLFLOW_TRACKING_URI", None)

    def call(*command: str | Path) -> None:
        subprocess.run(command, cwd=folder, env=env, stdout=sys.stderr, check=True)

    folder.mkdir(parents=True)
    call("git", "clone", "--quiet", "--no-checkout", CHECKOUT, ".")
    call("git", "checkout", "--quiet", commit)
    call(sys.executable, "scripts/fetch_corpus.py")
    if (folder / "src/domainmt/project/rehearsal.py").exists():
        call(sys.executable, "-m", "domainmt.project.rehearsal")

    cpu, begun = _cpu_seconds(), {"": time.perf_counter()}
    with subprocess.Popen(
        ["dvc", "repro"], cwd=folder, env=env, stdout=subprocess.PIPE, text=True
    ) as dvc:
        for line in dvc.stdout or ():
            print(line, end="", file=sys.stderr)
            if line.startswith("Running stage"):
                begun[line.split("'")[1]] = time.perf_counter()
    if dvc.returncode:
        sys.exit(f"error: the run of {commit} failed.")
    ends = [*list(begun.values())[1:], time.perf_counter()]
    seconds = {stage: end - begun[stage] for stage, end in zip(begun, ends, strict=True)}
    print(*(f"{stage} {own:.0f}" for stage, own in seconds.items()), sep=", ", file=sys.stderr)
    scores, training = metrics(folder, "evaluate"), ("baseline", "experts@concat-cont")
    return Run(
        sum(seconds.values()) / 60,
        (_cpu_seconds() - cpu) / 60,
        max(system["bleu"] for system in scores["test"].values()),
        scores["dev"]["concat-cont"]["bleu"],
        2 * metrics(folder, "baseline")["pairs"] / sum(seconds[stage] for stage in training),
    )


def _cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--against", default=RELEASE, help="a commit")
    parser.add_argument("--keep", type=Path, help="a new folder to leave the clones in")
    parser.add_argument("--json", action="store_true")
    arguments = parser.parse_args()
    head = subprocess.check_output(["git", "rev-parse", "HEAD"], cwd=CHECKOUT, text=True).strip()
    Backbone(T5, "en", "de").load_model()
    with tempfile.TemporaryDirectory() as scratch:
        work = (arguments.keep or Path(scratch)).resolve()
        ours, theirs = run(head, work / "ours"), run(arguments.against, work / "theirs")
        estimate = estimated_minutes(work / "ours")
    figures = [
        Figure(f"{name}: {field.replace('_', ' ')}", value)
        for name, found in (("this commit", ours), (arguments.against, theirs))
        for field, value in found._asdict().items()
    ]
    figures += [
        Figure("times as fast", theirs.minutes / ours.minutes, 2),
        Figure("training, times as fast", ours.pairs_a_second / theirs.pairs_a_second, 2),
        Figure("test BLEU gained", ours.test_bleu - theirs.test_bleu, 0),
        Figure("init's estimate, in minutes", estimate),
    ]
    report(figures, arguments.json)


if __name__ == "__main__":
    main()
