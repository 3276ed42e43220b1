"""Documents that mix domains, and text of an unknown one: where their sentences go.

A document-level router is fitted, without labels, on chat, europarl, news and talks, or on three
of them. Held-out documents are then routed alone, and joined in twos.
"""

import argparse
import random
from collections import defaultdict
from collections.abc import Iterator, Mapping
from itertools import groupby, islice, permutations
from pathlib import Path

import numpy as np
from corpora import SHARED, require
from pipelines import T5
from reporting import Figure, report

from domainmt.corpus.reading import read_corpus
from domainmt.domains.clustering import fit_router
from domainmt.domains.embedding import Embedder, weigh_tokens
from domainmt.domains.router import Router
from domainmt.domains.settings import Clustering
from domainmt.models.backbone import Backbone
from domainmt.pipeline.params import Assembly
from domainmt.translation.routing import route_in_parts

LABELS = ("chat", "europarl", "news", "talks")
LINES, LAYER = 12, 4
PARTS = {"train": slice(0, 40), "dev": slice(40, 60), "test": slice(60, 80)}  # of each label's
FALLBACK = -1

Documents = Mapping[str, np.ndarray]  # by label: (documents, LINES, width)


def embed(data: Path, part: str) -> tuple[Documents, Documents]:
    """Train, and the part that is scored."""
    texts: dict[str, dict[str, list[str]]] = defaultdict(dict)
    for label in LABELS:
        pairs = read_corpus([data / "documents" / f"{label}.tsv"], "en", "de")
        starts = (list(islice(rows, LINES)) for _, rows in groupby(pairs, lambda pair: pair.doc))
        documents = [rows for rows in starts if len(rows) == LINES]
        random.Random(0).shuffle(documents)
        for name in ("train", part):
            texts[name][label] = [pair.src for rows in documents[PARTS[name]] for pair in rows]
    backbone = Backbone(T5, "en", "de")
    weights = weigh_tokens(backbone.codec, [t for own in texts["train"].values() for t in own])
    embedder = Embedder(backbone, LAYER, token_weights=weights)
    train, scored = (
        {label: embedder.embed(own).reshape(-1, LINES, embedder.width) for label, own in by.items()}
        for by in texts.values()
    )
    return train, scored


def fit(train: Documents) -> tuple[Router, np.ndarray]:
    """The router, and each cluster's commonest label, as its place in LABELS."""
    vectors, units = _flat(np.concatenate(list(train.values())))
    router = fit_router(vectors, units, "document", LAYER, Clustering(len(train)))
    labels = np.repeat([*map(LABELS.index, train)], [len(own) * LINES for own in train.values()])
    counts = np.zeros((len(router.centroids), len(LABELS)))
    np.add.at(counts, (router.route(vectors, units).clusters, labels), 1)
    return router, counts.argmax(1)


def destinations(
    router: Router, labels: np.ndarray, documents: np.ndarray, way: str
) -> tuple[np.ndarray, np.ndarray]:
    """(documents, lines): the label of each line's cluster, or FALLBACK; and its part."""
    vectors, units = _flat(documents)
    if way == "in parts":
        routed, units = route_in_parts(router, vectors, units, Assembly.strangest)
    else:
        routed = router.route(vectors, units if way == "whole" else np.arange(len(units)))
    found = np.where(routed.strangeness > Assembly.strangest, FALLBACK, labels[routed.clusters])
    return found.reshape(len(documents), -1), units.reshape(len(documents), -1)


def shares(train: Documents, scored: Documents) -> Iterator[tuple[str, np.ndarray]]:
    for unknown in (None, *LABELS):
        fitted = fit({label: own for label, own in train.items() if label != unknown})
        right = {label: FALLBACK if label == unknown else LABELS.index(label) for label in LABELS}
        for label in [unknown] if unknown else LABELS:
            strangeness = fitted[0].route(*_flat(scored[label])).strangeness
            for limit in (0.9, 0.95):
                kind = "an unknown domain" if unknown else "one domain"
                yield f"{kind}, whole: % stranger than {limit}", strangeness > limit
        for way in ("whole", "by sentence", "in parts"):
            for label in [unknown] if unknown else LABELS:
                found, parts = destinations(*fitted, scored[label], way)
                kind = "an unknown domain" if unknown else "one domain"
                yield f"{kind}, {way}: % of sentences right", found == right[label]
                if not unknown:
                    yield f"{kind}, {way}: % of sentences to the fallback", found == FALLBACK
                if not unknown and way == "in parts":
                    yield f"{kind}, {way}: % of documents cut", parts[:, 0] != parts[:, -1]
            for two in (two for two in permutations(LABELS, 2) if unknown in (None, *two)):
                joined = np.concatenate([scored[label] for label in two], 1)
                found, _ = destinations(*fitted, joined, way)
                kind = "a known and an unknown domain" if unknown else "two domains"
                wanted = np.repeat([right[label] for label in two], LINES)
                yield f"{kind}, {way}: % of sentences right", found == wanted


def figures(train: Documents, scored: Documents) -> list[Figure]:
    found = defaultdict(list)
    for name, outcomes in shares(train, scored):
        found[name].append(outcomes.mean())
    return [Figure(name, float(100 * np.mean(found[name]))) for name in sorted(found)]


def _flat(documents: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    count, lines, width = documents.shape
    return documents.reshape(-1, width), np.repeat(np.arange(count), lines)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=SHARED)
    parser.add_argument("--part", choices=("dev", "test"), default="test")
    parser.add_argument("--json", action="store_true")
    given = parser.parse_args()
    report(figures(*embed(require(given.data), given.part)), given.json)
