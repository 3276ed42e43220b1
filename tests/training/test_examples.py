import pickle
from itertools import islice

import numpy as np
import pytest

from domainmt.text.masking import Masker
from domainmt.text.pair import Pair
from domainmt.training.budget import share_updates, total_updates
from domainmt.training.examples import Examples
from domainmt.training.recipe import Recipe
from tests.tiny import corpus


def test_training_sees_the_masking_of_translation(untrained):
    codec = untrained("marian").codec
    pairs = [
        Pair("doctor " * 200, "Arzt"),
        Pair("order %(n)s price {0}", "Preis {0} Bestellung %(n)s"),
        Pair("order %s", "Bestellung"),
    ]
    examples, first = Examples.encode(pairs, codec), np.array([0])

    assert examples.rows.tolist() == [1]
    assert examples.sources(first) == codec.encode_source(
        [Masker(codec.knows).mask(pairs[1].src).text]
    )
    assert codec.decode(examples.targets(first)) == ["Preis [2] Bestellung [1]"]


def test_each_epoch_has_every_example_once_in_a_new_order(untrained):
    examples = Examples.encode(corpus(), untrained("t5").codec)
    count = len(examples.batches(100))
    stream = examples.endless_batches(100, seed=0)
    first, second = (np.concatenate(list(islice(stream, count))).tolist() for _ in range(2))
    assert sorted(first) == sorted(second) == list(range(len(examples)))
    assert first != second


@pytest.mark.parametrize("k", [1, 3, 7])
def test_experts_together_get_exactly_the_updates_of_one_model(untrained, k):
    examples, recipe = (
        Examples.encode(corpus(), untrained("t5").codec),
        Recipe(batch_tokens=90, epochs=2.5),
    )
    clusters = np.minimum(np.arange(len(examples)) // 20, k - 1)
    parts, total = (
        [examples.where(clusters == n) for n in range(k)],
        total_updates(examples, recipe),
    )
    shares = share_updates(total, parts, recipe)

    assert sum(shares) == total
    assert shares == pytest.approx([total * len(part) / len(examples) for part in parts], abs=6)


def test_mapped_examples_are_made_once_and_reach_a_worker_by_name(untrained, tmp_path, monkeypatch):
    codec, folder = untrained("t5").codec, tmp_path / "examples"
    held = Examples.encode(corpus(), codec)
    monkeypatch.setattr("domainmt.training.examples._CHUNK", 7)
    Examples.encode(corpus(), codec, folder)
    mapped = Examples.encode([], codec, folder)
    odd, every = np.arange(len(held)) % 2 == 1, np.arange(len(held) // 2)
    message = pickle.dumps(mapped.where(odd))

    assert isinstance(mapped.tokens, np.memmap)
    assert pickle.loads(message).targets(every) == held.where(odd).targets(every)
    assert pickle.loads(message).sources(every) == held.where(odd).sources(every)
    assert held.tokens.tobytes() not in message
    assert len(Examples.encode([], codec, tmp_path / "none")) == 0
