import numpy as np
import pytest
import torch

from domainmt.compute.vram import Room
from domainmt.errors import InputError

LENGTHS = np.random.default_rng(0).integers(1, 30, 200)


def gpu_of(tokens, failures):
    def work(rows):
        if len(rows) * LENGTHS[rows].max() > tokens:
            failures.append(len(rows))
            raise torch.OutOfMemoryError
        return LENGTHS[rows]

    return work


def test_batches_shrink_until_they_fit_and_stay_so():
    room, failures = Room(2048), []
    rows, results = zip(*room.map(gpu_of(300, failures), LENGTHS), strict=True)
    first_failures = len(failures)
    list(room.map(gpu_of(300, failures), LENGTHS))

    assert sorted(np.concatenate(rows)) == list(range(200))
    assert np.concatenate(results).tolist() == LENGTHS[np.concatenate(rows)].tolist()
    assert 150 <= room.tokens <= 300
    assert len(failures) == first_failures == 3


def test_a_sentence_that_cannot_fit_is_named():
    with pytest.raises(InputError, match="even one sentence of 21 tokens"):
        list(Room(2048).map(gpu_of(20, []), LENGTHS))


@pytest.mark.parametrize(("free", "tokens"), [(0, 1), (3e6, 1024), (1e12, 65536)])
def test_batches_are_sized_to_the_free_memory(monkeypatch, free, tokens):
    monkeypatch.setattr(torch.cuda, "mem_get_info", lambda: (free, 1e12))
    assert Room.on_gpu(token_bytes=1000).tokens == tokens
