"""Token ids as torch's models take them."""

from collections.abc import Sequence

import torch
from torch.nn.utils.rnn import pad_sequence

from domainmt.models.codec import Ids


def pad_rows(
    rows: Sequence[Ids], pad: int, device: torch.device | str
) -> tuple[torch.Tensor, torch.Tensor]:
    """Token ids and the mask of real tokens, both (rows, longest)."""
    ids = pad_sequence([torch.tensor(row, dtype=torch.long) for row in rows], True, pad)
    mask = torch.arange(ids.shape[1]) < torch.tensor([[len(row)] for row in rows])
    return ids.to(device), mask.to(device)
