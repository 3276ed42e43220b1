"""Facts about the running process: its commit, its hardware, and who started it."""

import os
import socket
import subprocess
import sys
from pathlib import Path

import psutil

from domainmt.compute import hardware

# The pipeline itself changes these, so they do not make a tree dirty.
_WRITTEN = ("dvc.lock", "results", ".dvc/tmp")


def git(*arguments: str) -> str:
    """What git prints, or nothing if it fails."""
    try:
        command = ["git", "--no-optional-locks", "-c", "core.quotePath=false", *arguments]
        done = subprocess.run(command, capture_output=True, check=True)
    except (OSError, subprocess.CalledProcessError):
        return ""
    return done.stdout.decode(errors="replace").strip()


def code_tags(*shared: Path) -> dict[str, str]:
    """A change counts if it is under the working directory, or among the `shared` files."""
    watched = [".", *map(str, shared), *(f":!{path}" for path in _WRITTEN)]
    changed = git("diff", "--name-only", "HEAD", "--", *watched)
    tags = {
        "mlflow.source.git.commit": git("rev-parse", "HEAD"),
        "git.dirty": str(bool(changed)).lower(),
        "git.changed": changed[:4000],
        "dvc.experiment": os.environ.get("DVC_EXP_NAME", ""),
    }
    return {name: value for name, value in tags.items() if value}


def device_tags() -> dict[str, str]:
    """Asked when a stage ends: one that never loaded torch used no GPU."""
    tags = {"device": "cpu", "cpu": hardware.processor_name(), "cores": str(hardware.cores())}
    if "torch" in sys.modules and hardware.device() == "cuda":
        gpu = sys.modules["torch"].cuda.get_device_properties(0)
        tags |= {"device": "cuda", "gpu": gpu.name, "gpu_memory_mb": str(gpu.total_memory >> 20)}
    return tags


def peak_megabytes() -> dict[str, float]:
    """The most that this process, or one of its finished workers, has held."""
    if sys.platform == "win32":
        peak = psutil.Process().memory_info().peak_wset
    else:
        import resource

        whose = resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN
        peak = max(resource.getrusage(who).ru_maxrss for who in whose)
        peak *= 1 if sys.platform == "darwin" else 1024
    figures = {"peak_memory_mb": peak / 2**20}
    if "torch" in sys.modules and hardware.device() == "cuda":
        figures["peak_gpu_memory_mb"] = sys.modules["torch"].cuda.max_memory_allocated() / 2**20
    return figures


def process_id(process: psutil.Process | None = None) -> str:
    """Names a process, by default this one, and none that later gets its pid."""
    process = process or psutil.Process()
    return f"{socket.gethostname()}:{process.pid}:{process.create_time():.0f}"


def pipeline_id() -> str:
    """Names the `dvc repro` that runs this stage."""
    return process_id(_pipeline_process()) + os.environ.get("DVC_EXP_NAME", "")


def pipeline_command() -> list[str] | None:
    """The DVC command that runs this stage, if one does."""
    try:
        return _pipeline_process().cmdline() if "DVC_STAGE" in os.environ else None
    except psutil.Error:
        return None


def _pipeline_process() -> psutil.Process:
    """The nearest ancestor that is not in a stage."""
    process = psutil.Process()
    if "DVC_STAGE" in os.environ:
        return next((p for p in process.parents() if not _in_stage(p)), process)
    return process


def _in_stage(process: psutil.Process) -> bool:
    try:
        return "DVC_STAGE" in process.environ()
    except psutil.Error:
        return False


def has_ended(process: str) -> bool:
    """Whether a process that `process_id` named is known to be gone. Other hosts' are not."""
    host, pid, started = process.rsplit(":", 2)
    if host != socket.gethostname():
        return False
    try:
        found = psutil.Process(int(pid))
        # The start time is worked out from the clock, which may have been adjusted since.
        return found.status() == psutil.STATUS_ZOMBIE or abs(found.create_time() - int(started)) > 5
    except psutil.NoSuchProcess:
        return True
