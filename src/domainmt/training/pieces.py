"""A batch, cut into as many pieces as the GPU's memory demands."""

from collections.abc import Callable, Sequence

import numpy as np
import torch

from domainmt.compute.vram import Room
from domainmt.models.codec import Ids
from domainmt.training.examples import Examples


def in_pieces(
    work: Callable[[Sequence[Ids], Sequence[Ids]], torch.Tensor],
    examples: Examples,
    batch: np.ndarray,
    room: Room,
) -> list[torch.Tensor]:
    """`work` of each piece's sources and targets. A batch that fits is one piece."""
    sources, targets = examples.sources(batch), examples.targets(batch)
    lengths = [max(map(len, sides)) for sides in zip(sources, targets, strict=True)]

    def of_rows(rows: np.ndarray) -> torch.Tensor:
        return work([sources[row] for row in rows], [targets[row] for row in rows])

    return [result for _, result in room.map(of_rows, lengths, np.arange(len(batch)))]
