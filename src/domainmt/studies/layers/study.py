"""The layer study: how well each layer's sentence vectors fall into the known domains."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from domainmt.corpus.table import read_table
from domainmt.domains.clustering import fit_router
from domainmt.domains.purity import label_counts, purity
from domainmt.domains.settings import Clustering
from domainmt.domains.units import Side
from domainmt.studies.layers.results import Layer
from domainmt.studies.layers.settings import Study
from domainmt.studies.projection import project
from domainmt.text.pair import Pair

_MAX_LABELS = 20  # the commonest; a folder of small files can have thousands
_K_WITHOUT_LABELS = 4


@dataclass(frozen=True)
class Sample:
    labels: list[str]
    pairs: dict[str, list[Pair]]  # for train and test
    plotted: np.ndarray  # rows of train

    @property
    def point_labels(self) -> np.ndarray:
        places = {label: place for place, label in enumerate(self.labels)}
        rows = (self.pairs["train"][row] for row in self.plotted)
        return np.array([places.get(pair.label or "", -1) for pair in rows], np.int32)


def draw_sample(train: Path, test: Path, study: Study) -> Sample:
    """At most `study.sentences` of each label from each table. No label counts as one."""
    rng, tables = np.random.default_rng(study.seed), {"train": train, "test": test}
    sizes = {
        part: Counter(pair.label for pair in read_table(table)) for part, table in tables.items()
    }
    groups = [label for label, _ in sizes["train"].most_common(_MAX_LABELS)]
    pairs = {}
    for part, table in tables.items():
        wanted = {
            label: iter(rng.permutation(sizes[part][label]) < study.sentences) for label in groups
        }
        rows = (pair for pair in read_table(table) if pair.label in wanted)
        pairs[part] = [pair for pair in rows if next(wanted[pair.label])]
    labels = sorted(filter(None, groups))
    plotted = np.sort(rng.permutation(len(pairs["train"]))[: study.points])
    return Sample(labels if len(labels) > 1 else [], pairs, plotted)


def examine(
    model: str, side: Side, vectors: Mapping[str, np.ndarray], sample: Sample, study: Study
) -> Iterator[Layer]:
    """Cluster each layer on train. `vectors` are (layers, sentences, width), for each part."""
    from sklearn.preprocessing import normalize

    k = min(study.k or len(sample.labels) or _K_WITHOUT_LABELS, len(sample.pairs["train"]))
    clustering = Clustering(k, study.method, seed=study.seed)
    for index, train in enumerate(vectors["train"]):
        texts = (pair.src for pair in sample.pairs["train"])
        router = fit_router(train, np.arange(len(train)), "sentence", index + 1, clustering, texts)
        assigned = {
            part: router.assign(layers[index], np.arange(layers.shape[1]))
            for part, layers in vectors.items()
        }
        counts = {
            part: label_counts(clusters, (pair.label for pair in sample.pairs[part]))
            for part, clusters in assigned.items()
        }
        points, clusters = train[sample.plotted], assigned["train"][sample.plotted]
        yield Layer(
            model,
            side,
            index + 1,
            {part: purity(found) for part, found in counts.items()},
            _silhouette(router.space(points), clusters),
            {part: _table(found, sample.labels, k) for part, found in counts.items()},
            *project(normalize(points), study.seed),  # so PCA is kernel PCA with the cosine
            clusters,
        )


def _table(counts: Counter[tuple[int, str]], labels: Sequence[str], k: int) -> list[list[int]]:
    return [[counts[cluster, label] for cluster in range(k)] for label in labels]


def _silhouette(points: np.ndarray, clusters: np.ndarray) -> float | None:
    from sklearn.metrics import silhouette_score

    if not 1 < len(set(clusters)) < len(points):
        return None
    return round(float(silhouette_score(points, clusters)), 4)
