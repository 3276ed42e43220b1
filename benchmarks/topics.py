"""The topic model's quality beside scikit-learn's LDA, and its speed beside embedded-topic-model.

That package is no dependency. Without it, this prints the command that puts it in a folder apart.
"""

import argparse
import os
import shlex
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path

import numpy as np
import torch
from corpora import SHARED, require
from reporting import Figure, report
from sklearn.decomposition import LatentDirichletAllocation

from domainmt.compute import heap
from domainmt.corpus.reading import read_corpus
from domainmt.models.backbone import Backbone
from domainmt.models.codec import Codec
from domainmt.storage import cache_folder
from domainmt.topics.bags import Bags, write_bags
from domainmt.topics.etm import ETM
from domainmt.topics.fitting import fit_topics, hold_out, optimizer_for, train_epoch
from domainmt.topics.quality import coherence, diversity, top_words
from domainmt.topics.settings import TopicSettings
from domainmt.topics.start import starting_point
from domainmt.topics.text import Document, documents_of

PEER = ("embedded-topic-model==1.2.1", "gensim==4.4.0", "smart_open", "wrapt")
SETTINGS = TopicSettings()
SENTENCES = 1500  # of each of the five domains
LDA_PASSES = 40  # its default of 10 stops too early to be fair to it
BATCHES = (SETTINGS.batch, 1000)  # ours, and the peer's default


def texts(data: Path) -> dict[str, list[Document]]:
    domains = sorted((data / "five-domains").glob("*/train.en"))
    pairs = (
        pair for file in domains for pair in islice(read_corpus([file], "en", None), SENTENCES)
    )
    return {
        "documents": list(documents_of(read_corpus([data / "documents"], "en", None))),
        "sentences": list(documents_of(pairs)),
    }


def quality(name: str, documents: list[Document], codec: Codec, bags: Bags) -> list[Figure]:
    """Both models train on the same passages, and are scored on all of them."""
    started = time.process_time()
    ours = fit_topics(documents, codec, SETTINGS).beta()
    between = time.process_time()
    lda = LatentDirichletAllocation(SETTINGS.k, max_iter=LDA_PASSES, random_state=SETTINGS.seed)
    theirs = lda.fit(hold_out(bags, SETTINGS.seed)[0].counts()).components_
    seconds = {"ours": between - started, "LDA": time.process_time() - between}

    figures = [Figure(f"{name}: passages", len(bags)), Figure(f"{name}: subwords", len(bags.words))]
    products = {}
    for model, top in (("ours", top_words(ours)), ("LDA", top_words(theirs))):
        coherent, diverse = coherence(top, bags.batches()).mean(), diversity(top)
        products[model] = 100 * coherent * diverse
        figures += [
            Figure(f"{name}: {model}, coherence × 100", 100 * coherent),
            Figure(f"{name}: {model}, diversity", diverse),
            Figure(f"{name}: {model}, CPU seconds", seconds[model]),
        ]
    return [
        *figures,
        Figure(f"{name}: ours, coherence × diversity × 100", products["ours"], products["LDA"]),
    ]


def speed(peer: type, bags: Bags, batch: int) -> list[Figure]:
    counts = bags.counts()
    start = starting_point(counts, None, replace(SETTINGS, start="random"))
    model, rng = ETM(*start, SETTINGS.hidden), np.random.default_rng(0)
    ours = second_epoch(
        partial(train_epoch, model, optimizer_for(model, SETTINGS), bags, batch, rng)
    )

    other = peer(
        bags.words,
        batch_size=batch,
        num_topics=SETTINGS.k,
        rho_size=SETTINGS.dimensions,
        emb_size=SETTINGS.dimensions,
        t_hidden_size=SETTINGS.hidden,
        train_embeddings=True,
        epochs=2,  # it runs one fewer
    )
    cuts = counts.indptr[1:-1]
    rows = {"tokens": np.split(counts.indices, cuts), "counts": np.split(counts.data, cuts)}
    theirs = second_epoch(partial(other.fit, rows))
    return [
        Figure(f"batches of {batch}: CPU seconds an epoch, ours", ours),
        Figure(f"batches of {batch}: CPU seconds an epoch, embedded-topic-model", theirs),
        Figure(f"batches of {batch}: speed, ours over its", theirs / ours, 3),
    ]


def second_epoch(epoch: Callable[[], object]) -> float:
    epoch()
    started = time.process_time()
    epoch()
    return time.process_time() - started


def import_peer(folder: Path) -> type:
    sys.path.append(str(folder))
    try:
        from embedded_topic_model.models.etm import ETM
    except ImportError:
        pip = [sys.executable, "-m", "pip", "install", "--no-deps", "--target", str(folder), *PEER]
        sys.exit(f"error: the peer is not in {folder}. Install it there with\n  {shlex.join(pip)}")
    return ETM


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=SHARED)
    parser.add_argument("--peer", type=Path, default=cache_folder("embedded-topic-model"))
    parser.add_argument("--speed-only", action="store_true")
    parser.add_argument("--json", action="store_true")
    arguments = parser.parse_args()
    os.environ["CUDA_VISIBLE_DEVICES"] = ""
    torch.set_num_threads(1)
    heap.keep_freed()  # as training does; the peer gains by it too
    peer, corpora = import_peer(arguments.peer), texts(require(arguments.data))
    codec = Backbone("google-t5/t5-small", "en", "de").codec
    with tempfile.TemporaryDirectory() as work:
        bags = {
            name: write_bags(documents, codec, SETTINGS, Path(work) / name)
            for name, documents in corpora.items()
        }
        figures = [each for batch in BATCHES for each in speed(peer, bags["documents"], batch)]
        for name in () if arguments.speed_only else corpora:
            figures += quality(name, corpora[name], codec, bags[name])
    report(figures, arguments.json)


if __name__ == "__main__":
    main()
