"""What Prometheus is told."""

from collections.abc import Iterable, Iterator, Sequence

from prometheus_client import CollectorRegistry, Counter, Histogram, Metric, ProcessCollector
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily
from prometheus_client.registry import Collector

from domainmt.serving.deployment import Model
from domainmt.serving.dispatch import Dispatcher
from domainmt.serving.health import SelfTest
from domainmt.serving.schema import Translated
from domainmt.text.segment import Translation

_SECONDS = (0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60)
_STRANGENESS = (0.25, 0.5, 0.75, 0.9, 0.95, 0.99, 1)


class Metrics(Collector):
    def __init__(self, dispatcher: Dispatcher, self_tests: Sequence[SelfTest]) -> None:
        self._dispatcher, self._self_tests = dispatcher, self_tests
        self._routed = self._fallbacks = 0
        self.registry = registry = CollectorRegistry()
        self._requests = Counter(
            "domainmt_requests", "Requests answered.", ["path", "status"], registry=registry
        )
        self._seconds = Histogram(
            "domainmt_request_seconds",
            "The time that successful requests took.",
            ["path"],
            buckets=_SECONDS,
            registry=registry,
        )
        self._segments = Counter(
            "domainmt_segments",
            "Segments translated.",
            ["tgt", "version", "expert"],
            registry=registry,
        )
        self._reasons = Counter(
            "domainmt_routes", "Segments routed and translated.", ["reason"], registry=registry
        )
        self._flags = Counter(
            "domainmt_flags", "Segments flagged for review.", ["flag"], registry=registry
        )
        self._in_parts = Counter(
            "domainmt_segments_in_parts", "Of documents that mix domains.", registry=registry
        )
        self._strangeness = Histogram(
            "domainmt_strangeness",
            "Of each segment. It is evenly spread while traffic is like the training text.",
            buckets=_STRANGENESS,
            registry=registry,
        )
        ProcessCollector(registry=registry)
        registry.register(self)

    def count_request(self, path: str, status: int, seconds: float) -> None:
        self._requests.labels(path, status).inc()
        if status == 200:
            self._seconds.labels(path).observe(seconds)

    def count_segments(
        self, model: Model, translations: Iterable[Translated | Translation]
    ) -> None:
        for each in translations:
            self._segments.labels(model.tgt, model.version, _translated_by(each)).inc()
            for flag in each.flags:
                self._flags.labels(flag).inc()
            self._routed += each.confidence is not None
            self._fallbacks += each.fallback
            if each.strangeness is not None:
                self._reasons.labels(each.reason).inc()
                self._in_parts.inc(each.part is not None)
                self._strangeness.observe(each.strangeness)

    def collect(self) -> Iterator[Metric]:
        share = self._fallbacks / max(1, self._routed)
        yield GaugeMetricFamily("domainmt_fallback_ratio", "Of the segments routed so far.", share)
        requests, decoding = self._dispatcher.in_progress, self._dispatcher.decoding
        yield GaugeMetricFamily("domainmt_queue_requests", "Waiting or in progress.", requests)
        yield GaugeMetricFamily("domainmt_queue_sentences", "In no batch yet.", decoding.waiting)
        yield CounterMetricFamily("domainmt_batches", "Batches, or their steps.", decoding.turns)
        yield CounterMetricFamily("domainmt_batched_sentences", "In those.", decoding.orders)
        switches = sum(each.deployment.switches for each in self._self_tests)
        yield CounterMetricFamily("domainmt_switches", "Changes of version.", switches)
        models = GaugeMetricFamily("domainmt_model", "In service.", labels=["tgt", "version"])
        problems = GaugeMetricFamily("domainmt_problem", "While it lasts.", labels=["tgt", "kind"])
        for test in self._self_tests:
            model = test.deployment.model
            models.add_metric([model.tgt, model.version], 1)
            kinds = {each.kind for each in (test.deployment.problem, test.problem()) if each}
            for kind in ("registry", "version", "model"):
                problems.add_metric([model.tgt, kind], kind in kinds)
        yield from (models, problems)


def _translated_by(translation: Translated | Translation) -> str:
    if translation.expert is not None:
        return str(translation.expert)
    if translation.fallback:
        return "fallback"
    return "memory" if translation.from_memory else "none"
