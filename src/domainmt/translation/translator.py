"""Routing text to an ensemble's experts, and translating it."""

import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import TYPE_CHECKING, get_args

import numpy as np

from domainmt.domains.embedding import Embedder
from domainmt.domains.units import Level
from domainmt.errors import InputError, suggest
from domainmt.translation.decoder import TextDecoder
from domainmt.translation.decoding import Decoding
from domainmt.translation.engines.choice import open_engine
from domainmt.translation.ensemble import Ensemble
from domainmt.translation.masking import Masker
from domainmt.translation.safeguards import Decoder, translate_safely
from domainmt.translation.segment import Route, Segment, Translation
from domainmt.translation.windows import CHUNK, Window, chunks, windows

if TYPE_CHECKING:
    from domainmt.translation.glossary import Glossary
    from domainmt.translation.memory import Memory

log = logging.getLogger(__name__)

_LOADED_EXPERTS = 8
_WARM_UP = "This is a test."


class Runner:
    """How the models are run: here and now. A server's runner shares batches between requests."""

    def embed(self, embedder: Embedder, texts: Sequence[str]) -> np.ndarray:
        return embedder.embed(texts)

    def decoder(self, decoder: Decoder) -> Decoder:
        return decoder

    def for_each(self, work: Callable[[int | None], None], experts: Sequence[int | None]) -> None:
        for expert in experts:
            work(expert)


class Translator:
    """Engines are opened when an expert is first needed."""

    def __init__(
        self,
        ensemble: Ensemble,
        decoding: Decoding = Decoding(),  # noqa: B008
        *,
        glossary: "Glossary | None" = None,
        memory: "Memory | None" = None,
    ) -> None:
        self.ensemble, self.decoding = ensemble, decoding
        self.engines_used: list[str] = []
        self._glossary, self._memory = glossary, memory
        codec = ensemble.backbone.codec
        self._masker = Masker(codec.knows, codec.writes)
        self._decoder = lru_cache(_LOADED_EXPERTS)(self._open_decoder)

    def warm(self) -> None:
        """Open and try every engine that routing can lead to, and keep them all open."""
        self._level(None)
        self._decoder = lru_cache(None)(self._open_decoder)
        router = self.ensemble.router
        if router:
            self._route([_WARM_UP], np.zeros(1, int), Runner())
        for expert in {self.expert_of(n) for n in range(len(router.centroids) if router else 1)}:
            self._decoder(expert).decode([_WARM_UP])

    def translate(
        self,
        segments: Iterable[Segment],
        level: Level | None = None,
        read_ahead: int = CHUNK,
        runner: Runner = Runner(),  # noqa: B008
    ) -> Iterator[Translation]:
        """One translation for each segment, in order. The default level is the router's own."""
        for chunk in chunks(windows(segments, self._level(level)), read_ahead):
            texts = [segment.text for window in chunk for segment in window]
            routed = list(zip(texts, self._route_chunk(chunk, runner), strict=True))
            wanted = [(text, route.cluster) for text, route in routed if route.cluster is not None]
            done = iter(self._translate_assigned(wanted, runner))
            for text, route in routed:
                yield self._without_model(text) or replace(next(done), confidence=route.confidence)

    def route(
        self,
        segments: Iterable[Segment],
        level: Level | None = None,
        runner: Runner = Runner(),  # noqa: B008
    ) -> Iterator[Route]:
        """Where `translate` would send each segment."""
        for chunk in chunks(windows(segments, self._level(level)), CHUNK):
            yield from self._route_chunk(chunk, runner)

    def translate_assigned(
        self, texts: Sequence[str], clusters: Sequence[int]
    ) -> list[Translation]:
        """Translate each text with the expert of the cluster given for it."""
        return self._translate_assigned(list(zip(texts, clusters, strict=True)), Runner())

    def expert_of(self, cluster: int | None) -> int | None:
        return cluster if cluster in self.ensemble.expert_digests else None

    def falls_back(self, cluster: int | None) -> bool:
        """Whether the shared model stands in for the cluster's expert."""
        routed = cluster is not None and self.ensemble.routing != "none"
        return routed and self.expert_of(cluster) is None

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

    def _translate_assigned(
        self, assigned: Sequence[tuple[str, int]], runner: Runner
    ) -> list[Translation]:
        rows_of: dict[int | None, list[int]] = {}
        for row, (_, cluster) in enumerate(assigned):
            rows_of.setdefault(self.expert_of(cluster), []).append(row)
        backbone, done = self.ensemble.backbone, {}

        def translate_share(expert: int | None) -> None:
            rows = rows_of[expert]
            translations = translate_safely(
                [assigned[row][0] for row in rows],
                runner.decoder(self._decoder(expert)),
                self._masker,
                backbone.src,
                backbone.tgt or "",
                self._glossary,
            )
            fallback = self.falls_back(assigned[rows[0]][1])
            for row, translation in zip(rows, translations, strict=True):
                done[row] = replace(translation, expert=expert, fallback=fallback)

        runner.for_each(translate_share, list(rows_of))
        return [done[row] for row in range(len(assigned))]

    def _without_model(self, text: str) -> Translation | None:
        if self._memory and (match := self._memory.get(text)) is not None:
            return Translation(match, from_memory=True)
        return None if any(map(str.isalpha, text)) else Translation(text)

    def _route_chunk(self, chunk: Sequence[Window], runner: Runner) -> list[Route]:
        texts = [segment.text for window in chunk for segment in window]
        units = np.repeat(np.arange(len(chunk)), [len(window) for window in chunk])
        rows = [row for row, text in enumerate(texts) if self._without_model(text) is None]
        routes = self._route([texts[row] for row in rows], units[rows], runner)
        found = dict(zip(rows, routes, strict=True))
        return [found.get(row, Route()) for row in range(len(texts))]

    def _route(self, texts: list[str], units: np.ndarray, runner: Runner) -> list[Route]:
        router = self.ensemble.router
        if not (router and texts):
            return [Route(0)] * len(texts)
        _, renumbered = np.unique(units, return_inverse=True)
        routed = router.route(runner.embed(self.ensemble.embedder, texts), renumbered)
        rounded = (round(value, 4) for value in routed.confidence.tolist())
        return list(map(Route, routed.clusters.tolist(), rounded))

    def _open_decoder(self, expert: int | None) -> TextDecoder:
        ensemble = self.ensemble
        engine = open_engine(
            ensemble.backbone,
            ensemble.model_key(expert),
            lambda: ensemble.load_model(expert),
            self.decoding.engine,
        )
        if engine.description not in self.engines_used:
            self.engines_used.append(engine.description)
            log.info("Decoding with %s.", engine.description)
        return TextDecoder(engine, ensemble.backbone.codec, self.decoding)
