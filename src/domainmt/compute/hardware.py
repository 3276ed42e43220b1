"""What this process may compute on."""

import ctypes
import os
import platform
import sys
from functools import cache
from pathlib import Path


def cores() -> int:
    """The cores open to this process, or OMP_NUM_THREADS if that is fewer."""
    usable = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    asked = os.environ.get("OMP_NUM_THREADS", "")
    return max(1, min(usable or 1, int(asked)) if asked.isdecimal() else usable or 1)


def device() -> str:
    """`cuda` where torch sees a GPU, else `cpu`. An empty CUDA_VISIBLE_DEVICES hides GPUs."""
    if sys.platform == "linux" and not _has_driver():
        return "cpu"  # which saves the seconds that torch takes to import
    import torch

    return "cuda" if torch.cuda.is_available() else "cpu"


@cache
def _has_driver() -> bool:
    """NVIDIA's, whose devices may not exist until they are first used, or AMD's."""
    try:
        return bool(ctypes.CDLL("libcuda.so.1"))
    except OSError:
        return Path("/dev/kfd").exists()


def has_bfloat16() -> bool:
    """Whether there is a GPU, and it multiplies in bfloat16: NVIDIA's do from Ampere on."""
    if device() != "cuda":
        return False
    import torch

    return torch.cuda.is_bf16_supported(including_emulation=False)


def gpus() -> list[str]:
    """The GPUs open to this process, as CUDA_VISIBLE_DEVICES would name them."""
    if device() != "cuda":
        return []
    import torch

    visible = os.environ.get("CUDA_VISIBLE_DEVICES")
    count = torch.cuda.device_count()
    return visible.split(",")[:count] if visible else [str(number) for number in range(count)]


def ram() -> int:
    """Bytes: the machine's, or the container's limit if that is less."""
    import psutil  # absent from bare GPU hosts

    total: int = psutil.virtual_memory().total
    file = Path("/sys/fs/cgroup/memory.max")
    limit = file.read_text().strip() if file.exists() else ""
    return min(total, int(limit)) if limit.isdecimal() else total


def processor_name() -> str:
    cpuinfo = Path("/proc/cpuinfo")
    lines = cpuinfo.read_text().splitlines() if cpuinfo.exists() else []
    names = (line.partition(":")[2].strip() for line in lines if line.startswith("model name"))
    return next(names, platform.processor() or platform.machine())
