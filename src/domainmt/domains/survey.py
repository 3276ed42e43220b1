"""What the embedding takes from the corpus: the weights of its tokens, and the layer."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from domainmt.corpus.table import count_rows, read_column
from domainmt.domains.embedding import weigh_tokens
from domainmt.domains.neighbours import smoothness
from domainmt.domains.sample import Basis, Sample
from domainmt.models.backbone import Backbone

if TYPE_CHECKING:
    from domainmt.domains.embedding import Source

_COUNTED = 20_000  # sentences whose tokens are counted
_TRIED = 2000  # sentences on which every layer is tried
_NEARLY = 0.997  # of the best layer's score. A lower layer that reaches it is cheaper to run.


def corpus_weights(source: "Source", table: Path) -> np.ndarray:
    return weigh_tokens(source.codec, _draw(table, _COUNTED))


def choose_layer(source: Backbone, table: Path) -> tuple[int, Sequence[tuple[int, float]]]:
    """The layer in which neighbouring sentences agree best, and each layer's score."""
    from domainmt.domains.torch_means import embed_every_layer

    texts, weights = _draw(table, _TRIED), corpus_weights(source, table)
    scores = []
    for vectors in embed_every_layer(source.load_model(), source.codec, "encoder", texts, weights):
        distinct = Sample.draw(vectors, _TRIED, np.random.default_rng(0)).vectors
        scores.append(round(smoothness(Basis.fit(distinct)(distinct)), 4))
    enough = min(_NEARLY * max(scores), max(scores))
    criterion = list(enumerate(scores, 1))
    return next(layer for layer, score in criterion if score >= enough), criterion


def _draw(table: Path, most: int) -> list[str]:
    rows = count_rows(table)
    wanted = set(np.random.default_rng(0).choice(rows, min(rows, most), replace=False).tolist())
    return [text for row, text in enumerate(read_column(table, "src")) if row in wanted]
