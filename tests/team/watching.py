"""`dvc repro`, with an eye on the stage that it is running."""

import tempfile
import time
from contextlib import suppress

import psutil

from domainmt.pipeline.paths import metrics_file
from tests.services import kill_tree


def repro(root, env, *options, stop=lambda stage, seconds: False):
    """Runs until `stop` says so of a stage and the CPU time that it has used, and then kills DVC
    and the stage. Gives each stage's time, what was printed, and the stage that was killed."""
    seconds = {}
    with tempfile.TemporaryFile("w+") as log:
        dvc = psutil.Popen(["dvc", "repro", *options], cwd=root, env=env, stdout=log, stderr=log)
        killed = child = None
        try:
            while killed is None and dvc.poll() is None:
                with suppress(psutil.Error, StopIteration):
                    if child is None or not child.is_running():
                        child = None
                        found = dvc.children(recursive=True)
                        child = next(each for each in found if each.cmdline()[-2:-1] == ["stage"])
                        stage = child.cmdline()[-1]
                    # Its metrics are the last that it writes. After them it only shuts down.
                    done = (root / metrics_file(stage)).exists()
                    if not done and child.status() != psutil.STATUS_ZOMBIE:
                        seconds[stage] = sum(child.cpu_times()[:2])
                        killed = stage if stop(stage, seconds[stage]) else None
                time.sleep(0.05)
        finally:
            if dvc.poll() is None:
                kill_tree(dvc)
        log.seek(0)
        printed = log.read()
    assert killed or dvc.returncode == 0, printed[-4000:]
    return seconds, printed, killed
