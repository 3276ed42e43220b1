"""An ensemble's models, each opened in an engine when it is first needed."""

import logging
from dataclasses import replace
from functools import partial

from domainmt.engines.base import SteerableEngine
from domainmt.engines.choice import is_native, open_engine
from domainmt.engines.decoder import TextDecoder
from domainmt.engines.settings import Decoding
from domainmt.memo import Memo
from domainmt.memory.guides import Guides, MemorySteering
from domainmt.memory.retrieval import Memory
from domainmt.translation.ensemble import Ensemble, Model
from domainmt.translation.model_cache import ModelCache

log = logging.getLogger(__name__)

_Opened = tuple[TextDecoder, Guides | None]


class Decoders:
    """At most `loaded` stay open, if that is set."""

    def __init__(
        self, ensemble: Ensemble, decoding: Decoding, loaded: int | None, memo: Memo
    ) -> None:
        self._ensemble, self._decoding, self._memo = ensemble, decoding, memo
        self._cache = ModelCache[_Opened](loaded)
        self.engines: list[str] = []  # those used so far

    def is_open(self, model: Model) -> bool:
        return self._ensemble.model_key(model) in self._cache

    def get(self, model: Model, memory: Memory, trust: float = 0.0) -> TextDecoder:
        decoder, guides = self._opened(model, bool(memory))
        if guides and memory:
            return replace(decoder, steering=MemorySteering(memory, guides, trust))
        return decoder

    def guides(self, model: Model) -> Guides | None:
        """None if the engine that was asked for cannot be steered."""
        return self._opened(model, steered=True)[1]

    def _opened(self, model: Model, steered: bool) -> _Opened:
        key, opener = self._ensemble.model_key(model), partial(self._open, model, steered)
        decoder, guides = self._cache.get(key, opener)
        if steered and not guides and self._decoding.engine == "auto":  # the first pair came later
            return self._cache.get(f"{key} steered", opener)
        return decoder, guides

    def _open(self, model: Model, steered: bool) -> _Opened:
        ensemble, decoding = self._ensemble, self._decoding
        key, codec, guides = ensemble.model_key(model), ensemble.backbone.codec, None
        tuned = ensemble.tuned(model)
        engine = open_engine(tuned, key, decoding.engine, decoding.copy_penalty, steered)
        if engine.description not in self.engines:
            self.engines.append(engine.description)
            log.info("Decoding with %s.", engine.description)
        # The other engines' results depend on their batches, and would so on earlier runs.
        native = decoding.engine in ("auto", "native") and is_native(tuned.backbone)
        memo = self._memo.of(key) if native else Memo()
        if isinstance(engine, SteerableEngine):
            guides = Guides(engine, codec, key, memo)
        elif steered:
            log.warning("warning: CTranslate2 uses only the memory's exact matches.")
        return TextDecoder(engine, codec, decoding, memo=memo), guides
