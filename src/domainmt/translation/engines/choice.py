"""Opening the fastest engine that can run a model."""

import logging
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from domainmt import hardware
from domainmt.errors import InputError
from domainmt.models.backbone import Backbone
from domainmt.models.shortlist import Shortlist
from domainmt.translation.engines.base import Engine
from domainmt.translation.engines.pytorch import TorchEngine

log = logging.getLogger(__name__)


def open_engine(backbone: Backbone, key: str, load_model: Callable[[], Any], wanted: str) -> Engine:
    """An engine for the model that `load_model` gives and `key` identifies."""
    device = hardware.device()
    if wanted != "torch":
        opened = _ctranslate(backbone, key, load_model, device)
        if not isinstance(opened, str):
            return opened
        if wanted == "ctranslate2":
            raise InputError(f"CTranslate2 cannot be used: {opened}", "Set the engine to auto.")
        log.info("CTranslate2 cannot be used: %s.", opened)
    return TorchEngine(load_model().to(device), backbone.codec)


def _ctranslate(
    backbone: Backbone, key: str, load_model: Callable[[], Any], device: str
) -> Engine | str:
    """The engine, or the reason why there is none."""
    if not find_spec("ctranslate2"):
        return "it is not installed"
    from domainmt.translation.engines.conversion import NotConvertible, converted
    from domainmt.translation.engines.ctranslate import (
        CTranslateEngine,
        add_shortlist,
        default_precision,
    )

    try:
        precision = default_precision(backbone.config.model_type, device)
        folder = converted(key, load_model, backbone.codec, precision)
        if device == "cpu" and (shortlist := Shortlist.load(Path(backbone.location))):
            add_shortlist(folder, shortlist, backbone.codec)
        return CTranslateEngine(folder, backbone.codec, device, precision)
    except (NotConvertible, RuntimeError) as error:  # RuntimeError: such as a mismatched CUDA
        return str(error)
