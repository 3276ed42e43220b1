"""What this process may compute on."""

import os
import platform
from pathlib import Path


def cores() -> int:
    """The cores open to this process, or OMP_NUM_THREADS if that is fewer."""
    usable = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    asked = os.environ.get("OMP_NUM_THREADS", "")
    return max(1, min(usable or 1, int(asked)) if asked.isdecimal() else usable or 1)


def device() -> str:
    """`cuda` where torch sees a GPU, else `cpu`. An empty CUDA_VISIBLE_DEVICES hides GPUs."""
    import torch

    return "cuda" if torch.cuda.is_available() else "cpu"


def processor_name() -> str:
    cpuinfo = Path("/proc/cpuinfo")
    lines = cpuinfo.read_text().splitlines() if cpuinfo.exists() else []
    names = (line.partition(":")[2].strip() for line in lines if line.startswith("model name"))
    return next(names, platform.processor() or platform.machine())
