"""Reading a fairseq checkpoint as data. No code that the file names is imported or run."""

import argparse
import re
import zipfile
from pathlib import Path
from typing import Any

import torch

from domainmt.errors import InputError

# What fairseq's releases have stored beside the weights: meters, BLEU counts and settings.
_HARMLESS = {
    "fairseq.meters": "AverageMeter StopwatchMeter TimeMeter",
    "fairseq.logging.meters": "AverageMeter StopwatchMeter TimeMeter",
    "fairseq.dataclass.constants": "Choices",
    "numpy": "dtype ndarray",
    "numpy.core.multiarray": "_reconstruct scalar",
    "numpy._core.multiarray": "_reconstruct scalar",
    "omegaconf.base": "ContainerMetadata Metadata",
    "omegaconf.dictconfig": "DictConfig",
    "omegaconf.listconfig": "ListConfig",
    "omegaconf.nodes": "AnyNode BooleanNode EnumNode FloatNode IntegerNode StringNode",
    "builtins": "bool dict float int list str",
    "collections": "defaultdict",
    "typing": "Any",
}


class _Inert:
    """Stands in for each of those, and only keeps what it is given."""

    state: Any = None

    def __init__(self, *_: object) -> None:
        pass

    def __setstate__(self, state: object) -> None:
        self.state = state


def read_pickle(file: Path) -> Any:
    stand_ins: list[Any] = [
        (_Inert, f"{module}.{name}") for module in _HARMLESS for name in _HARMLESS[module].split()
    ]
    try:
        with torch.serialization.safe_globals([argparse.Namespace, *stand_ins]):
            return torch.load(file, "cpu", weights_only=True, mmap=zipfile.is_zipfile(file))
    except OSError as error:
        raise InputError(f"it cannot be read ({error.strerror})", file=file) from None
    except Exception as error:  # damage can raise nearly anything
        if named := re.search(r"GLOBAL ([\w.]+)", str(error)):
            raise InputError(
                f"loading it would run code ({named[1]}), so it is refused",
                "If you trust it, load it where it was made, and save only its 'model' and its "
                "'cfg' or 'args', as plain values.",
                file=file,
            ) from None
        cause = "it is damaged, or is no PyTorch checkpoint"
        raise InputError(cause, "Copy or download it again.", file=file) from None


def plain(value: Any) -> Any:
    """One level of settings as a dict or a value, whether argparse or OmegaConf held it."""
    if isinstance(value, _Inert) and isinstance(value.state, dict):
        value = value.state.get("_content", value.state.get("_val"))
    return vars(value) if isinstance(value, argparse.Namespace) else value
