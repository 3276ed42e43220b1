"""Routing text to an ensemble's experts, and translating it."""

import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, get_args

import numpy as np

from domainmt.domains.embedding import Embedder
from domainmt.domains.units import Level
from domainmt.engines.base import SteerableEngine
from domainmt.engines.choice import open_engine
from domainmt.engines.decoder import TextDecoder
from domainmt.engines.settings import Decoding
from domainmt.errors import InputError, suggest
from domainmt.memory.guides import Guides, MemorySteering
from domainmt.memory.retrieval import Corrections, Memory
from domainmt.text.checks import failed_checks
from domainmt.text.masking import Masker
from domainmt.text.segment import Route, Segment, Translation
from domainmt.translation.ensemble import Ensemble, Model
from domainmt.translation.model_cache import LOADED, ModelCache
from domainmt.translation.routing import assigned_route, routes_of
from domainmt.translation.safeguards import Decoder, translate_safely
from domainmt.translation.windows import CHUNK, Window, chunks, windows

if TYPE_CHECKING:
    from domainmt.memory.store import Store
    from domainmt.translation.glossary import Glossary

log = logging.getLogger(__name__)

_WARM_UP = "This is a test."


class Runner:
    """How the models are run: here and now. A server's runner shares batches between requests."""

    def embed(self, embedder: Embedder, texts: Sequence[str]) -> np.ndarray:
        return embedder.embed(texts)

    def decoder(self, decoder: TextDecoder) -> Decoder:
        return decoder

    def for_each(self, work: Callable[[Model], None], models: Sequence[Model]) -> None:
        for model in models:
            work(model)


class Translator:
    """A model is opened when it is first needed. At most `loaded` stay open, if that is set."""

    def __init__(
        self,
        ensemble: Ensemble,
        decoding: Decoding = Decoding(),  # noqa: B008
        *,
        glossary: "Glossary | None" = None,
        memory: "Store | None" = None,  # outranks the ensemble's own
        corrections: Callable[[], Corrections] | None = None,  # as they stand; they outrank both
        scored: bool = False,  # then the ensemble's memory holds no dev or test text
        loaded: int | None = LOADED,
    ) -> None:
        self.ensemble, self.decoding = ensemble, decoding
        self.engines_used: list[str] = []
        self._glossary = glossary
        self._stores = [*ensemble.stores(not scored), *([memory] if memory else [])]
        self._corrections = corrections
        self._masker = Masker.of(ensemble.backbone.codec)
        self._open_models = ModelCache[tuple[TextDecoder, Guides | None]](loaded)

    @property
    def _memory(self) -> Memory:
        return Memory(self._stores, (self._corrections or Corrections)())

    def warm(self) -> None:
        """Open and try every engine that routing can lead to."""
        self._level(None)
        ensemble, router = self.ensemble, self.ensemble.router
        self._route([_WARM_UP], np.zeros(1, int), Runner())
        clusters = range(len(router.centroids) if router else 1)
        models: list[Model] = ["fallback"] if router and ensemble.strangest < 1 else []
        models += (assigned_route(ensemble, cluster).expert for cluster in reversed(clusters))
        for model in dict.fromkeys(models):
            self._decoder(model).decode([_WARM_UP])

    def translate(
        self,
        segments: Iterable[Segment],
        level: Level | None = None,
        read_ahead: int = CHUNK,
        runner: Runner = Runner(),  # noqa: B008
    ) -> Iterator[Translation]:
        """One translation for each segment, in order. The default level is the router's own."""
        for chunk in chunks(windows(segments, self._level(level)), read_ahead):
            own = [segment for window in chunk for segment in window]
            ready = [self._without_model(segment) for segment in own]
            routes = self._route_chunk(chunk, ready, runner)
            wanted = [(each, route) for each, route in zip(own, routes, strict=True) if route]
            done = iter(self._translate_routed(wanted, runner))
            for translation in ready:
                yield translation or next(done)

    def route(
        self,
        segments: Iterable[Segment],
        level: Level | None = None,
        runner: Runner = Runner(),  # noqa: B008
    ) -> Iterator[Route]:
        """Where `translate` would send each segment."""
        for chunk in chunks(windows(segments, self._level(level)), CHUNK):
            ready = [self._without_model(segment) for window in chunk for segment in window]
            yield from (route or Route() for route in self._route_chunk(chunk, ready, runner))

    def translate_assigned(
        self, texts: Sequence[str], clusters: Sequence[int]
    ) -> list[Translation]:
        """Translate each text with the expert of the cluster given for it."""
        routes = (assigned_route(self.ensemble, cluster) for cluster in clusters)
        routed = list(zip(map(Segment, texts), routes, strict=True))
        return self._translate_routed(routed, Runner())

    def _level(self, level: Level | None) -> Level:
        if self.ensemble.routing == "given":
            raise InputError(
                "this ensemble has no router: its experts were assigned by label or by chance",
                "Translate with a routed ensemble.",
                file=self.ensemble.folder,
            )
        router = self.ensemble.router
        level = level or (router.level if router else "sentence")
        if level not in get_args(Level):
            raise InputError(f"there is no level '{level}'", suggest(level, get_args(Level)))
        return level

    def _translate_routed(
        self, routed: Sequence[tuple[Segment, Route]], runner: Runner
    ) -> list[Translation]:
        rows_of: dict[Model, list[int]] = {}
        for row, (_, route) in enumerate(routed):
            model: Model = "fallback" if route.reason == "strange" else route.expert
            rows_of.setdefault(model, []).append(row)
        backbone, done = self.ensemble.backbone, {}

        def translate_share(model: Model) -> None:
            rows = rows_of[model]
            translations = translate_safely(
                [routed[row][0].text for row in rows],
                runner.decoder(self._decoder(model)),
                self._masker,
                backbone.src,
                backbone.tgt or "",
                self._glossary,
                [routed[row][0].max_length for row in rows],
            )
            for row, translation in zip(rows, translations, strict=True):
                done[row] = replace(translation, **vars(routed[row][1]))

        # Open models go first, or each would be dropped just before its turn.
        order = sorted(
            rows_of, key=lambda model: self.ensemble.model_key(model) not in self._open_models
        )
        runner.for_each(translate_share, order)
        return [done[row] for row in range(len(routed))]

    def _without_model(self, segment: Segment) -> Translation | None:
        if ready := self._memory.exact(segment.text):
            # People's translations go wrong too, and a memory may be misaligned.
            source, target = (self._masker.mask(text).text for text in (segment.text, ready.text))
            backbone = self.ensemble.backbone
            failed = failed_checks(source, target, backbone.src, backbone.tgt or "")
            ready = replace(ready, flags=failed + ready.flags)
        elif any(map(str.isalpha, segment.text)):
            return None
        else:
            ready = Translation(segment.text)
        too_long = segment.max_length is not None and len(ready.text) > segment.max_length
        return replace(ready, flags=(*ready.flags, "length")) if too_long else ready

    def _route_chunk(
        self, chunk: Sequence[Window], ready: Sequence[Translation | None], runner: Runner
    ) -> list[Route | None]:
        """Text whose translation is `ready` has no route."""
        texts = [segment.text for window in chunk for segment in window]
        units = np.repeat(np.arange(len(chunk)), [len(window) for window in chunk])
        rows = [row for row, translation in enumerate(ready) if translation is None]
        routes = self._route([texts[row] for row in rows], units[rows], runner)
        found = dict(zip(rows, routes, strict=True))
        return [found.get(row) for row in range(len(texts))]

    def _route(self, texts: list[str], units: np.ndarray, runner: Runner) -> list[Route]:
        ensemble = self.ensemble
        if not (ensemble.router and texts):
            return [assigned_route(ensemble, 0)] * len(texts)
        return list(routes_of(ensemble, runner.embed(ensemble.embedder, texts), units))

    def _decoder(self, model: Model) -> TextDecoder:
        key = self.ensemble.model_key(model)
        decoder, guides = self._open_models.get(key, partial(self._open_decoder, model))
        return replace(decoder, steering=guides and MemorySteering(self._memory, guides))

    def _open_decoder(self, model: Model) -> tuple[TextDecoder, Guides | None]:
        ensemble, steered = self.ensemble, bool(self._corrections or self._memory)
        engine = open_engine(
            ensemble.backbone_of(model),
            ensemble.model_key(model),
            lambda: ensemble.load_model(model),
            self.decoding.engine,
            self.decoding.copy_penalty,
            steered=steered,
        )
        if engine.description not in self.engines_used:
            self.engines_used.append(engine.description)
            log.info("Decoding with %s.", engine.description)
        codec, guides = ensemble.backbone.codec, None
        if steered and isinstance(engine, SteerableEngine):
            guides = Guides(engine, codec, ensemble.model_key(model))
        elif steered:
            log.warning("warning: CTranslate2 uses only the memory's exact matches.")
        return TextDecoder(engine, codec, self.decoding), guides
