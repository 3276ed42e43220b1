"""Routing text to an ensemble's experts, and translating it."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import TYPE_CHECKING, get_args

import numpy as np

from domainmt.domains.units import Level
from domainmt.errors import InputError, suggest
from domainmt.translation.decoder import TextDecoder
from domainmt.translation.decoding import Decoding
from domainmt.translation.engines.choice import open_engine
from domainmt.translation.ensemble import Ensemble
from domainmt.translation.masking import Masker
from domainmt.translation.safeguards import translate_safely
from domainmt.translation.segment import Segment, Translation
from domainmt.translation.windows import CHUNK, Window, chunks, windows

if TYPE_CHECKING:
    from domainmt.translation.glossary import Glossary
    from domainmt.translation.memory import Memory

log = logging.getLogger(__name__)

_LOADED_EXPERTS = 8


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

    def translate(
        self, segments: Iterable[Segment], level: Level | None = None, read_ahead: int = CHUNK
    ) -> Iterator[Translation]:
        """One translation for each segment, in order. The default level is the router's own."""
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
        for chunk in chunks(windows(segments, level), read_ahead):
            yield from self._translate_chunk(chunk)

    def translate_assigned(
        self, texts: Sequence[str], clusters: Sequence[int]
    ) -> list[Translation]:
        """Translate each text with the expert of the cluster given for it."""
        rows_of: dict[int | None, list[int]] = {}
        for row, cluster in enumerate(clusters):
            expert = cluster if cluster in self.ensemble.expert_digests else None
            rows_of.setdefault(expert, []).append(row)

        backbone, done = self.ensemble.backbone, {}
        for expert, rows in rows_of.items():
            translations = translate_safely(
                [texts[row] for row in rows],
                self._decoder(expert),
                self._masker,
                backbone.src,
                backbone.tgt or "",
                self._glossary,
            )
            fallback = expert is None and self.ensemble.routing != "none"
            for row, translation in zip(rows, translations, strict=True):
                done[row] = replace(translation, expert=expert, fallback=fallback)
        return [done[row] for row in range(len(texts))]

    def _translate_chunk(self, chunk: Sequence[Window]) -> list[Translation]:
        texts = [segment.text for window in chunk for segment in window]
        units = np.repeat(np.arange(len(chunk)), [len(window) for window in chunk])
        results = [self._without_model(text) for text in texts]
        rows = [row for row, result in enumerate(results) if result is None]
        wanted = [texts[row] for row in rows]
        clusters, confidences = self._route(wanted, units[rows])
        translated = zip(self.translate_assigned(wanted, clusters), confidences, strict=True)
        for row, (translation, confidence) in zip(rows, translated, strict=True):
            results[row] = replace(translation, confidence=confidence)
        return [result for result in results if result]

    def _without_model(self, text: str) -> Translation | None:
        if self._memory and (match := self._memory.get(text)) is not None:
            return Translation(match, from_memory=True)
        return None if any(map(str.isalpha, text)) else Translation(text)

    def _route(
        self, texts: list[str], units: np.ndarray
    ) -> tuple[list[int], Sequence[float | None]]:
        router = self.ensemble.router
        if not (router and texts):
            return [0] * len(texts), [None] * len(texts)
        _, renumbered = np.unique(units, return_inverse=True)
        clusters, confidences = router.route(self.ensemble.embedder.embed(texts), renumbered)
        return clusters.tolist(), [round(value, 4) for value in confidences.tolist()]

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
