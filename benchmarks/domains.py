"""How well domains are found without labels: `best` beside the paper's recipe and XLM-R's.

Every figure is the mean of three seeds. The encoders are used as published, with no fine-tuning.
"""

import argparse
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby, islice
from pathlib import Path
from typing import Literal, Self

import numpy as np
from corpora import SHARED, require
from reporting import Figure, report
from sklearn.metrics import adjusted_rand_score, roc_auc_score

from domainmt.domains.clustering import fit_router
from domainmt.domains.embedding import Embedder, weigh_tokens
from domainmt.domains.outside import OutsideEncoder
from domainmt.domains.purity import label_counts, purity
from domainmt.domains.router import Routed, Router
from domainmt.domains.settings import Clustering, Method
from domainmt.domains.units import Level, group_means, number_units
from domainmt.models.backbone import Backbone

SEEDS = (0, 1, 2)
DOMAINS = ("it", "koran", "law", "medical", "subtitles")
LINES, HELD_OUT_LINES = 600, 300  # of each domain's train and test file
KINDS = ("chat", "europarl", "news", "talks")
DOCUMENTS, SENTENCES = 50, 14  # of each kind, and of each document; as many more are held out
XLM_R, XLM_R_LAYER = "FacebookAI/xlm-roberta-base", 7
TARGETS = {
    "five domains, purity": 90,
    "documents' sentences, purity": 78,
    "whole documents, purity": 98,
    "unknown domain, AUROC of documents": 0.9,
}

Rows = list[tuple[str, str, str | None]]  # text, label and document
Scores = Iterator[tuple[str, float]]


@dataclass(frozen=True)
class Text:
    """Embedded rows."""

    texts: np.ndarray
    labels: np.ndarray
    docs: np.ndarray
    vectors: np.ndarray

    @classmethod
    def embed(cls, rows: Rows, embedder: Embedder) -> Self:
        texts, labels, docs = (np.array(column, object) for column in zip(*rows, strict=True))
        return cls(texts, labels, docs, embedder.embed(list(texts)))

    def __getitem__(self, rows: np.ndarray) -> "Text":
        return Text(*(column[rows] for column in vars(self).values()))

    def loose(self, seed: int) -> "Text":
        """Shuffled, and with no document ids."""
        bare = Text(self.texts, self.labels, np.full(len(self.docs), None), self.vectors)
        return bare[np.random.default_rng(seed).permutation(len(self.docs))]

    def fit(self, level: Level, k: int | Literal["auto"], method: Method, seed: int) -> Router:
        units, docs = number_units(self.docs, level), number_units(self.docs, "document")
        clustering = Clustering(k, method, seed=seed)
        return fit_router(self.vectors, units, level, 0, clustering, self.texts, docs)

    def route(self, router: Router, level: Level | None = None) -> Routed:
        return router.route(self.vectors, number_units(self.docs, level or router.level))


def five_domains(data: Path, part: str, lines: int) -> Rows:
    files = {label: data / "five-domains" / label / f"{part}.en" for label in DOMAINS}
    return [(text, label, None) for label, file in files.items() for text in _lines(file)[:lines]]


def documents(data: Path, first: int) -> Rows:
    rows: Rows = []
    for label in KINDS:
        cells = (line.split("\t") for line in _lines(data / "documents" / f"{label}.tsv")[1:])
        for doc, own in islice(groupby(cells, lambda row: row[0]), first, first + DOCUMENTS):
            rows += [(row[1], label, f"{label}-{doc}") for row in islice(own, SENTENCES)]
    return rows


def _lines(file: Path) -> list[str]:
    return file.read_text("utf-8").removesuffix("\n").split("\n")


def clusters_at_true_k(
    name: str, text: Text, held_out: Text | None, level: Level, method: Method, seed: int
) -> Scores:
    router = text.fit(level, len(set(text.labels)), method, seed)
    clusters = text.route(router).clusters
    counts = label_counts(clusters, text.labels)
    yield f"{name}, purity", purity(counts) or 0
    yield f"{name}, adjusted Rand index", adjusted_rand_score(text.labels, clusters)
    commonest = {cluster: label for (cluster, label), _ in reversed(counts.most_common())}
    if level == "sentence":
        lengths = np.array([len(each.split()) for each in text.texts])
        ratios = (
            lengths[clusters == cluster].mean() / lengths[text.labels == label].mean()
            for cluster, label in commonest.items()
        )
        yield f"{name}, shortest cluster's length over its label's", min(ratios)
    if held_out:
        routed = held_out.route(router)
        right = held_out.labels == [commonest.get(cluster) for cluster in routed.clusters.tolist()]
        yield f"{name}, held-out purity", 100 * right.mean()
        yield f"{name}, held-out confidence", 100 * routed.confidence.mean()
        own = held_out.loose(seed) if level == "sentence" else held_out
        alone = own.route(own.fit(level, len(router.centroids), method, seed)).clusters
        yield f"{name}, held-out text clustered anew", purity(label_counts(alone, own.labels)) or 0
        if router.norms:
            yield f"{name}, held-out % stranger than 0.99", 100 * (routed.strangeness > 0.99).mean()


def clusters_at_auto_k(name: str, text: Text, seed: int) -> Scores:
    router = text.fit("sentence", "auto", "best", seed)
    k, true = len(router.centroids), len(set(text.labels))
    yield f"{name}, auto k", k
    yield f"{name}, share of seeds with auto k from {true} to {2 * true}", true <= k <= 2 * true
    found = text.route(router).clusters
    yield f"{name}, adjusted Rand index at auto k", adjusted_rand_score(text.labels, found)


def unknown_domain(text: Text, method: Method, seed: int) -> Scores:
    """Each kind is left out in turn, and so is a third of the other kinds' documents."""
    docs = number_units(text.docs, "document")
    spared = np.random.default_rng(seed).permutation(docs.max() + 1)[docs] % 3 == 0
    for kind in KINDS:
        unseen = spared | (text.labels == kind)
        router, tried = text[~unseen].fit("sentence", len(KINDS) - 1, method, seed), text[unseen]
        for level in ("document", "sentence"):
            units = number_units(tried.docs, level)
            firsts = np.unique(units, return_index=True)[1]
            if router.norms:
                far = tried.route(router, level).strangeness[firsts]
            else:  # the paper has no fallback: this is the distance that it could use
                means = group_means(tried.vectors, units)
                far = np.linalg.norm(means[:, None] - router.centroids, axis=2).min(1)
            area = roc_auc_score(tried.labels[firsts] == kind, far)
            yield f"unknown domain, AUROC of {level}s", area


def run(source: Backbone | OutsideEncoder, layer: int, method: Method, data: Path) -> Scores:
    def embed(rows: Rows, held_out: Rows) -> tuple[Text, Text | None]:
        texts = [row[0] for row in rows]
        weights = weigh_tokens(source.codec, texts) if method == "best" else None
        embedder = Embedder(source, layer, token_weights=weights)
        return Text.embed(rows, embedder), (
            Text.embed(held_out, embedder) if method == "best" else None
        )

    five, five_held = embed(
        five_domains(data, "train", LINES), five_domains(data, "test", HELD_OUT_LINES)
    )
    docs, docs_held = embed(documents(data, 0), documents(data, DOCUMENTS))
    for seed in SEEDS:
        sentences = {
            "five domains": (five.loose(seed), five_held),
            "documents' sentences": (docs.loose(seed), docs_held),
        }
        for name, (text, held_out) in sentences.items():
            yield from clusters_at_true_k(name, text, held_out, "sentence", method, seed)
            if method == "best":
                yield from clusters_at_auto_k(name, text, seed)
        yield from clusters_at_true_k("whole documents", docs, docs_held, "document", method, seed)
        yield from unknown_domain(docs, method, seed)


def measure(data: Path, model: str, layer: int, outside: bool) -> list[Figure]:
    backbone = Backbone(model, "en", None)
    runs = {
        "best": run(backbone, layer, "best", data),
        "paper": run(backbone, layer, "paper", data),
    }
    if outside:
        runs["XLM-R"] = run(OutsideEncoder(XLM_R), XLM_R_LAYER, "paper", data)
    found: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for recipe, scores in runs.items():
        for name, value in scores:
            found[name][recipe].append(value)

    def mean(name: str, recipe: str) -> float:
        return float(np.mean(found[name][recipe]))

    def target(name: str) -> float | None:
        if name.endswith("held-out purity"):
            return mean(name.replace("held-out ", ""), "best") - 2
        if name.endswith("at auto k"):
            return mean(name.removesuffix(" at auto k"), "paper")
        return 1 if "share of seeds" in name else TARGETS.get(name)

    return [
        Figure(f"{name}: {recipe}", mean(name, recipe), target(name) if recipe == "best" else None)
        for name, recipes in found.items()
        for recipe in recipes
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=SHARED)
    parser.add_argument("--model", default="google-t5/t5-small")
    parser.add_argument("--layer", type=int, default=4)
    parser.add_argument("--no-outside", action="store_true", help="skip XLM-R: half of the time")
    parser.add_argument("--json", action="store_true")
    given = parser.parse_args()
    figures = measure(require(given.data), given.model, given.layer, not given.no_outside)
    report(figures, given.json)


if __name__ == "__main__":
    main()
