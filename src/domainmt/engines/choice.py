"""Opening the fastest engine that can run a model."""

import logging
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from domainmt.compute import hardware, heap
from domainmt.engines.base import Engine, Search, SteerableEngine
from domainmt.engines.pytorch import TorchEngine
from domainmt.engines.settings import EngineName
from domainmt.errors import InputError
from domainmt.models import int8
from domainmt.models.backbone import Backbone
from domainmt.models.shortlist import Shortlist

log = logging.getLogger(__name__)

_TITLES = {"native": "The native engine", "ctranslate2": "CTranslate2"}


def open_engine(
    backbone: Backbone,
    key: str,
    load_model: Callable[[], Any],
    wanted: EngineName,
    copy_penalty: float = 1.0,
    steered: bool = False,
) -> Engine:
    """An engine for the model that `load_model` gives and `key` identifies."""
    device = hardware.device()
    openers: dict[str, Callable[[], Engine | str]] = {
        "native": lambda: _native(backbone, load_model),
        "ctranslate2": lambda: _ctranslate(backbone, key, load_model, device, copy_penalty),
    }
    for name in _preferred(device, steered) if wanted == "auto" else openers.keys() & {wanted}:
        opened = openers[name]()
        if not isinstance(opened, str):
            return opened
        if name == wanted:
            raise InputError(f"{_TITLES[name]} cannot be used: {opened}", "Set the engine to auto.")
        log.info("%s cannot be used: %s.", _TITLES[name], opened)
    return TorchEngine(load_model().to(device), backbone.codec)


def trial_engine(backbone: Backbone, model: Any) -> SteerableEngine:
    """An engine for a model that is scored once, and so is not worth converting. It spends it."""
    device = hardware.device()
    if device == "cpu" and not isinstance(native := _native(backbone, lambda: model), str):
        return native
    return TorchEngine(model.to(device), backbone.codec)


def native_int8() -> bool:
    """Whether the native engine runs in 8 bits here. Without x86's products, as on ARM, not."""
    if not find_spec("numba"):
        return False
    from domainmt.engines.native.tiles import HAS_BYTES

    return HAS_BYTES and int8.available()


def _preferred(device: str, steered: bool) -> list[str]:
    if steered:  # CTranslate2 does not show its states
        return ["native"] if device == "cpu" else []
    if device != "cpu":
        return ["ctranslate2"]
    return ["native", "ctranslate2"] if native_int8() else ["ctranslate2", "native"]


def _native(backbone: Backbone, load_model: Callable[[], Any]) -> SteerableEngine | str:
    """The engine, or the reason why there is none."""
    if not find_spec("numba"):
        return "Numba is not installed"
    from domainmt.engines.native.engine import NativeEngine
    from domainmt.engines.native.families import unknown_part

    if unknown := unknown_part(backbone.config):
        return f"it does not know {unknown}"
    model = load_model()
    if (fusion := getattr(model, "fusion", None)) and "decoder" in fusion.sides:
        return "it cannot add a topic vector to the decoder's embeddings"
    shortlist = Shortlist.load(Path(backbone.location))
    engine = NativeEngine(model, backbone.codec, shortlist, native_int8())
    del model
    heap.release()  # the float32 weights are several times the engine's size
    return engine


def _ctranslate(
    backbone: Backbone, key: str, load_model: Callable[[], Any], device: str, copy_penalty: float
) -> Engine | str:
    """The engine, or the reason why there is none."""
    if copy_penalty != 1:
        return "it has no copy penalty"
    if not find_spec("ctranslate2"):
        return "it is not installed"
    from domainmt.engines.conversion import NotConvertible, converted
    from domainmt.engines.ctranslate import (
        CTranslateEngine,
        add_shortlist,
        default_precision,
    )

    try:
        precision = default_precision(backbone.config.model_type, device)
        folder = converted(key, load_model, backbone.codec, precision)
        if device == "cpu" and (shortlist := Shortlist.load(Path(backbone.location))):
            add_shortlist(folder, shortlist, backbone.codec)
        engine = CTranslateEngine(folder, backbone.codec, device, precision)
        if device != "cpu":  # it loads cuBLAS 12 only for its first product, and torch may bring 13
            engine.search(backbone.codec.encode_source(["a"]), Search(beam=1))
    except (NotConvertible, RuntimeError, ValueError) as error:  # ValueError: of the precision
        return str(error)
    return engine
