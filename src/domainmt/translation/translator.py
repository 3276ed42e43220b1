"""Routing text to an ensemble's experts, and translating it."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, get_args

import numpy as np

from domainmt.domains.embedding import Embedder
from domainmt.domains.units import Level
from domainmt.engines.decoder import TextDecoder
from domainmt.engines.settings import Decoding
from domainmt.errors import InputError, suggest
from domainmt.memo import Memo
from domainmt.memory.retrieval import Corrections, Memory
from domainmt.text.checks import failed_checks
from domainmt.text.markup import keeps_markup
from domainmt.text.masking import Finder, Masker
from domainmt.text.segment import Route, Segment, Translation, in_order
from domainmt.translation.calibration import Calibration
from domainmt.translation.decoders import Decoders
from domainmt.translation.ensemble import Ensemble, Model
from domainmt.translation.model_cache import LOADED
from domainmt.translation.routing import assigned_route, by_model_and_domain, domain_of, routes_of
from domainmt.translation.safeguards import Decoder, translate_safely
from domainmt.translation.terms import Terms
from domainmt.translation.windows import CHUNK, Window, chunks, loose_units, windows

if TYPE_CHECKING:
    from domainmt.memory.store import Store
    from domainmt.translation.glossary import Glossary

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
        memo: Memo = Memo(),
    ) -> None:
        self.ensemble, self.decoding = ensemble, decoding
        self.decoders = Decoders(ensemble, decoding, loaded, memo)
        self.calibration = Calibration.load(ensemble.folder)
        own = ensemble.memory(held_out=not scored)
        self._stored = replace(own, given=[*own.given, *([memory] if memory else [])])
        self._corrections = corrections
        self._masker = Masker.of(ensemble.backbone.codec)
        self._terms = Terms(glossary, self._masker, ensemble.backbone.src) if glossary else None
        self._stored = replace(self._stored, terms=self._terms.held if self._terms else None)

    @property
    def memory(self) -> Memory:
        return replace(self._stored, corrections=(self._corrections or Corrections)())

    def warm(self) -> None:
        """Open and try every engine that routing can lead to."""
        self._level(None)
        ensemble, router = self.ensemble, self.ensemble.router
        self._route_chunk([[Segment(_WARM_UP)]], Memory([]), Runner())
        clusters = range(len(router.centroids) if router else 1)
        models: list[Model] = ["fallback"] if router and ensemble.strangest < 1 else []
        models += (assigned_route(ensemble, cluster).expert for cluster in reversed(clusters))
        for model in dict.fromkeys(models):
            self.decoders.get(model, self.memory).decode([_WARM_UP])

    def translate(
        self,
        segments: Iterable[Segment],
        level: Level | None = None,
        read_ahead: int = CHUNK,
        runner: Runner = Runner(),  # noqa: B008
        context: Sequence[str] = (),  # routed with every document, and not translated
    ) -> Iterator[Translation]:
        """One translation for each segment, in order. The default level is the router's own."""
        for chunk in chunks(windows(segments, self._level(level), read_ahead), read_ahead):
            memory, own = self.memory, [segment for window in chunk for segment in window]
            routes = self._route_chunk(chunk, memory, runner, context)
            routed = list(zip(own, routes, strict=True))
            ready = [self._without_model(*each, memory) for each in routed]
            wanted = [each for each, found in zip(routed, ready, strict=True) if not found]
            done = iter(self._translate_routed(wanted, memory, runner))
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
            memory, own = self.memory, (segment for window in chunk for segment in window)
            for segment, route in zip(own, self._route_chunk(chunk, memory, runner), strict=True):
                yield Route() if self._without_model(segment, route, memory) else route

    def translate_assigned(
        self, texts: Sequence[str], clusters: Sequence[int]
    ) -> list[Translation]:
        """Translate each text with the expert of the cluster given for it."""
        routes = (assigned_route(self.ensemble, cluster) for cluster in clusters)
        routed = list(zip(map(Segment, texts), routes, strict=True))
        return self._translate_routed(routed, self.memory, Runner())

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
        self, routed: Sequence[tuple[Segment, Route]], memory: Memory, runner: Runner
    ) -> list[Translation]:
        if hints := [segment.hint for segment, _ in routed if segment.hint]:
            memory = memory.with_pairs(hints)
        rows_of = by_model_and_domain([route for _, route in routed], bool(memory.clusters))
        done = {}

        def translate_share(model: Model) -> None:
            for domain, rows in rows_of[model].items():
                trust = self.calibration.trust.get(domain, 0.0)
                decoder = self.decoders.get(model, replace(memory, domain=domain), trust)
                segments = [routed[row][0] for row in rows]
                translations = self._translate_with(runner.decoder(decoder), segments)
                for row, translation in zip(rows, translations, strict=True):
                    segment, route = routed[row]
                    done[row] = self._rated(segment, replace(translation, **vars(route)))

        # Open models go first, or each would be dropped just before its turn.
        order = sorted(rows_of, key=lambda model: not self.decoders.is_open(model))
        runner.for_each(translate_share, order)
        return [done[row] for row in range(len(routed))]

    def _translate_with(self, decoder: Decoder, segments: Sequence[Segment]) -> list[Translation]:
        src, tgt = self.ensemble.backbone.src, self.ensemble.backbone.tgt or ""

        def translate(rows: Sequence[int], find: Finder | None) -> list[Translation]:
            texts, rooms = [segments[n].text for n in rows], [segments[n].max_length for n in rows]
            return translate_safely(texts, decoder, self._masker, src, tgt, find, rooms)

        if self._terms:
            return self._terms.translate([segment.text for segment in segments], translate)
        return translate(range(len(segments)), None)

    def _without_model(self, segment: Segment, route: Route, memory: Memory) -> Translation | None:
        backbone, memory = self.ensemble.backbone, replace(memory, domain=domain_of(route))
        if ready := memory.exact(segment.text) or memory.corrected(
            segment.text, backbone.tgt or ""
        ):
            # People's translations go wrong too, and a memory may be misaligned.
            source, target = (self._masker.mask(text).text for text in (segment.text, ready.text))
            failed = failed_checks(source, target, backbone.src, backbone.tgt or "")
            failed += () if keeps_markup(segment.text, ready.text) else ("markup",)
            ready = self._rated(segment, replace(ready, flags=in_order(failed + ready.flags)))
        elif _is_worded(segment.text):
            return None
        else:
            ready = Translation(segment.text)
        too_long = segment.max_length is not None and len(ready.text) > segment.max_length
        return replace(ready, flags=(*ready.flags, "length")) if too_long else ready

    def _rated(self, segment: Segment, translation: Translation) -> Translation:
        return replace(translation, quality=self.calibration.estimator(segment.text, translation))

    def _route_chunk(
        self, chunk: Sequence[Window], memory: Memory, runner: Runner, context: Sequence[str] = ()
    ) -> list[Route]:
        """A window is routed only if the translation of some text in it depends on that."""
        ensemble, routes = self.ensemble, dict[int | None, Route]()
        rows: list[tuple[int | None, int, str]] = []  # a segment's number, its window's, its text
        count = 0
        for unit, window in enumerate(chunk):
            worded = [(n, s.text) for n, s in enumerate(window, count) if _is_worded(s.text)]
            count += len(window)
            if ensemble.router and not all(memory.settles(text) for _, text in worded):
                rows += ((None, unit, text) for text in context if _is_worded(text))
                rows += ((number, unit, text) for number, text in worded)
        if rows:
            numbers, units, texts = zip(*rows, strict=True)
            loose = () if context else loose_units(chunk)
            vectors = runner.embed(ensemble.embedder, texts)
            found = routes_of(ensemble, vectors, np.array(units), loose)
            routes.update(zip(numbers, found, strict=True))
        unasked = assigned_route(ensemble, 0)
        return [routes.get(number, unasked) for number in range(count)]


def _is_worded(text: str) -> bool:
    return any(map(str.isalpha, text))
