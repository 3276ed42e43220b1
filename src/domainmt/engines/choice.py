"""Opening the fastest engine that can run a model."""

import logging
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path

from domainmt.compute import hardware, heap
from domainmt.engines.base import Engine, Search, SteerableEngine
from domainmt.engines.settings import EngineName
from domainmt.errors import InputError
from domainmt.models.backbone import Backbone, Tuned
from domainmt.models.shortlist import Shortlist

log = logging.getLogger(__name__)

_TITLES = {"native": "The native engine", "ctranslate2": "CTranslate2"}


def open_engine(
    model: Tuned, key: str, wanted: EngineName, copy_penalty: float = 1.0, steered: bool = False
) -> Engine:
    """`key` names the model's weights."""
    device = hardware.device()
    openers: dict[str, Callable[[], Engine | str]] = {
        "native": lambda: _native(model),
        "ctranslate2": lambda: _ctranslate(model, key, device, copy_penalty),
    }
    for name in _preferred(device, steered) if wanted == "auto" else openers.keys() & {wanted}:
        opened = openers[name]()
        if not isinstance(opened, str):
            return opened
        if name == wanted:
            raise InputError(f"{_TITLES[name]} cannot be used: {opened}", "Set the engine to auto.")
        log.info("%s cannot be used: %s.", _TITLES[name], opened)
    return _torch(model, device)


def trial_engine(model: Tuned) -> SteerableEngine:
    """An engine for a model that is scored once, and so is not worth converting."""
    device = hardware.device()
    if device == "cpu" and not isinstance(native := _native(model), str):
        return native
    return _torch(model, device)


def native_int8() -> bool:
    """Whether the native engine runs in 8 bits here. Without x86's products, as on ARM, not."""
    if not find_spec("numba"):
        return False
    from domainmt.engines.native.tiles import HAS_BYTES

    return HAS_BYTES


def is_native(backbone: Backbone) -> bool:
    """Whether the native engine is the quickest way to run this model here."""
    return hardware.device() == "cpu" and native_int8() and not _not_native(backbone)


def _preferred(device: str, steered: bool) -> list[str]:
    if steered:  # CTranslate2 does not show its states
        return ["native"] if device == "cpu" else []
    if device != "cpu":
        return ["ctranslate2"]
    return ["native", "ctranslate2"] if native_int8() else ["ctranslate2", "native"]


def _not_native(backbone: Backbone) -> str | None:
    """Why the native engine cannot run it."""
    if not find_spec("numba"):
        return "Numba is not installed"
    from domainmt.engines.native.families import unknown_part

    if "decoder" in backbone.fused_sides:
        return "it cannot add a topic vector to the decoder's embeddings"
    return f"it does not know {unknown}" if (unknown := unknown_part(backbone.settings)) else None


def _native(model: Tuned) -> SteerableEngine | str:
    """The engine, or the reason why there is none."""
    if reason := _not_native(model.backbone):
        return reason
    from domainmt.engines.native.engine import NativeEngine

    engine = NativeEngine(model, Shortlist.load(Path(model.backbone.location)), native_int8())
    heap.release()  # the float32 weights are several times the engine's size
    return engine


def _torch(model: Tuned, device: str) -> SteerableEngine:
    from domainmt.engines.pytorch import TorchEngine

    return TorchEngine(model.load_model().to(device), model.backbone.codec)


def _ctranslate(model: Tuned, key: str, device: str, copy_penalty: float) -> Engine | str:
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

    backbone = model.backbone
    try:
        precision = default_precision(backbone.settings.model_type, device)
        folder = converted(key, model.load_model, backbone.codec, precision)
        if device == "cpu" and (shortlist := Shortlist.load(Path(backbone.location))):
            add_shortlist(folder, shortlist, backbone.codec)
        engine = CTranslateEngine(folder, backbone.codec, device, precision)
        if device != "cpu":  # it loads cuBLAS 12 only for its first product, and torch may bring 13
            engine.search(backbone.codec.encode_source(["a"]), Search(beam=1))
    except (NotConvertible, RuntimeError, ValueError) as error:  # ValueError: of the precision
        return str(error)
    return engine
