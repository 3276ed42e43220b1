"""Embedding and clustering beside their peers. `speed.py` collects these rows."""

import argparse
import multiprocessing
import resource
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from corpora import SHARED, require
from reporting import Figure, report

from domainmt.domains.clustering import fit_router
from domainmt.domains.purity import label_counts, purity
from domainmt.domains.settings import Clustering, Method
from domainmt.domains.vectors import write_vectors

MODEL, LAYER, XLM_R = "google-t5/t5-small", 4, "FacebookAI/xlm-roberta-base"
DOMAINS = ("it", "koran", "law", "medical", "subtitles")
LINES = 400  # of each domain
PEER_STRIDE, XLM_R_STRIDE = 8, 31  # a peer is timed on every so-manyth batch
ROWS, PEER_ROWS, K = 2_000_000, 50_000, 8

Result = TypeVar("Result")


def timed(work: Callable[[], Result]) -> tuple[Result, float]:
    """In seconds of processor time, over all threads."""
    started = time.process_time()
    return work(), time.process_time() - started


def full_pass_seconds(name: str, texts: list[str], stride: int) -> float:
    """Timed on a part of the batches, and scaled to all by their tokens, padding included."""
    import torch
    import transformers

    tokenizer = transformers.AutoTokenizer.from_pretrained(name)
    model = transformers.AutoModel.from_pretrained(name).eval()
    encoder = model.get_encoder() if model.config.is_encoder_decoder else model
    batches = [
        tokenizer(texts[first : first + 32], padding=True, truncation=True, return_tensors="pt")
        for first in range(0, len(texts), 32)
    ]
    tokens = np.array([batch["input_ids"].numel() for batch in batches])

    @torch.inference_mode()
    def means(batch: Any) -> Any:
        mask = batch["attention_mask"][..., None]
        return (encoder(**batch).last_hidden_state * mask).sum(1) / mask.sum(1)

    means(tokenizer(texts[:2], padding=True, return_tensors="pt"))  # pages the weights in
    _, seconds = timed(lambda: [means(batch) for batch in batches[::stride]])
    return float(seconds * tokens.sum() / tokens[::stride].sum())


def embedding(data: Path) -> tuple[list[Figure], np.ndarray]:
    from domainmt.domains.embedding import Embedder, weigh_tokens
    from domainmt.domains.states import encoder_of, layers_of
    from domainmt.domains.torch_means import embed_every_layer
    from domainmt.models.backbone import Backbone

    files = (data / "five-domains" / label / "train.en" for label in DOMAINS)
    texts = [text for file in files for text in file.read_text("utf-8").split("\n")[:LINES]]
    backbone, rows = Backbone(MODEL, "en", None), np.arange(len(texts))
    codec, model = backbone.codec, backbone.load_model()
    weights, counting = timed(lambda: weigh_tokens(codec, texts))
    embedder = Embedder(backbone, LAYER, token_weights=weights)
    vectors, seconds = timed(lambda: embedder.embed(texts))
    seconds += counting
    del layers_of(encoder_of(model))[LAYER:]
    exact = embed_every_layer(model, codec, "encoder", texts, weights)[-1]

    def purity_of(own: np.ndarray) -> float:
        router = fit_router(own, rows, "sentence", LAYER, Clustering(len(DOMAINS)), texts)
        return purity(label_counts(router.assign(own, rows), np.repeat(DOMAINS, LINES))) or 0

    full, outside = (
        full_pass_seconds(name, texts, stride)
        for name, stride in ((MODEL, PEER_STRIDE), (XLM_R, XLM_R_STRIDE))
    )
    figures = [
        Figure("embedding, sentences a second a core", len(texts) / seconds),
        Figure("embedding, times a full transformers pass", full / seconds, 4),
        Figure("embedding, purity less float32's", purity_of(vectors) - purity_of(exact), -0.5),
        Figure("embedding, times XLM-R base", outside / seconds, 15),
    ]
    return figures, vectors


def cluster_file(file: Path, method: Method) -> tuple[np.ndarray, float, float]:
    """Fit, and assign every row. Gives the centroids, the seconds and this process's peak GB."""
    import sklearn.cluster  # noqa: F401

    vectors, rows = np.load(file, "r"), np.arange(ROWS)

    def cluster() -> np.ndarray:
        router = fit_router(vectors, rows, "sentence", LAYER, Clustering(K, method))
        router.assign(vectors, rows)
        return router.centroids

    centroids, seconds = timed(cluster)
    return centroids, seconds, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9


def clustering(real: np.ndarray) -> list[Figure]:
    """Each row lies between two real sentences' vectors. The peer's time is scaled by the rows."""
    from sklearn.cluster import KMeans
    from sklearn.metrics import pairwise_distances_argmin_min

    rng = np.random.default_rng(0)

    def draw(rows: int) -> np.ndarray:
        first, second = rng.integers(len(real), size=(2, rows))
        share = rng.random((rows, 1), np.float32) / 2
        return np.asarray(real[first] * (1 - share) + real[second] * share)

    # A fork server's child starts small, so its peak is its own.
    fresh = multiprocessing.get_context("forkserver")
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder) / "vectors.npy"
        write_vectors(file, (ROWS, real.shape[1]), (draw(1000) for _ in range(ROWS // 1000)))
        part, unseen = np.split(np.array(np.load(file, "r")[: 2 * PEER_ROWS]), 2)
        with ProcessPoolExecutor(1, fresh, max_tasks_per_child=1) as pool:
            ran = {
                name: pool.submit(cluster_file, file, name).result() for name in ("paper", "best")
            }
    peer, seconds = timed(lambda: KMeans(K, n_init=10, random_state=0).fit(part))

    def inertia(centroids: np.ndarray) -> float:
        return float((pairwise_distances_argmin_min(unseen, centroids)[1] ** 2).sum())

    closeness = 100 * inertia(peer.cluster_centers_) / inertia(ran["paper"][0])
    figures = [Figure("clustering (paper), KMeans' inertia as a percentage of ours", closeness, 99)]
    for method, (_, own, peak) in ran.items():
        name = f"clustering 2M x 512 ({method})"
        figures += [
            Figure(f"{name}, seconds", own),
            Figure(f"{name}, times KMeans(n_init=10)", seconds * ROWS / PEER_ROWS / own, 10),
            Figure(f"{name}, GB left of 2", 2 - peak, 0),
        ]
    return figures


def measure(data: Path) -> list[Figure]:
    figures, vectors = embedding(data)
    return figures + clustering(vectors)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=SHARED)
    parser.add_argument("--json", action="store_true")
    given = parser.parse_args()
    report(measure(require(given.data)), given.json)
