import pickle
from copy import deepcopy
from itertools import chain, islice

import numpy as np
import pytest

from domainmt.errors import InputError
from domainmt.models.backbone import Backbone
from domainmt.topics.pretraining import pretrain
from domainmt.topics.text import documents_of
from domainmt.training.denoising import Passages, monolingual
from domainmt.training.noise import Noise, corrupt, infill
from domainmt.training.recipe import Pretraining
from tests import tiny

MASK, SENTINELS = -1, range(-1, -101, -1)


def sentences_of(*lengths):
    """Word n is the tokens 2n and 2n + 1."""
    words = ([2 * n, 2 * n + 1] for n in range(sum(lengths)))
    return [list(islice(words, length)) for length in lengths]


@pytest.mark.parametrize("share", [0.15, 0.35, 0.9])
@pytest.mark.parametrize("lengths", [(1,), (3, 2), (40, 25, 36)])
def test_both_objectives_mask_the_stated_share_of_whole_words(share, lengths):
    sentences, noise, rng = sentences_of(*lengths), Noise(share), np.random.default_rng(0)
    for add_noise, masks in ((infill, MASK), (corrupt, SENTINELS)):
        sources = [add_noise(sentences, noise, masks, rng)[0] for _ in range(400)]
        kept = [{token for token in source if token >= 0} for source in sources]
        hidden = sum(lengths) - np.array([len(own) / 2 for own in kept])

        assert all(token ^ 1 in own for own in kept for token in own)
        assert np.abs(hidden - share * sum(lengths)).max() < 1
        assert hidden.mean() == pytest.approx(share * sum(lengths), abs=0.08)


def test_infilling_has_one_mask_a_span_of_poisson_length_and_restores_the_order():
    sentences, rng = sentences_of(*[20] * 500), np.random.default_rng(0)
    source, target = infill(sentences, Noise(shuffle=False), MASK, rng)
    fenced = np.array([-2, *source, len(target)])
    fenced[0], masks = -1, np.flatnonzero(np.array(source) == MASK) + 1
    spans = (fenced[masks + 1] - fenced[masks - 1] - 1) / 2

    assert (spans.mean(), spans.var()) == pytest.approx((3.5, 3.5), rel=0.1)
    assert (spans == 0).any()
    shuffled, restored = infill(sentences, Noise(), MASK, rng)
    kept = [token for token in shuffled if token != MASK]
    assert kept != sorted(kept) and restored == target == list(range(20_000))


def test_span_corruption_can_be_undone_from_its_target():
    source, target = corrupt(sentences_of(30, 30), Noise(), SENTINELS, np.random.default_rng(0))
    hidden = {}
    for token in target:
        if token < 0:
            span = hidden[token] = []
        else:
            span.append(token)

    assert list(hidden) == list(SENTINELS[: len(hidden)]) and all(hidden.values())
    assert list(chain(*(hidden.get(token, [token]) for token in source))) == list(range(120))


def test_mbart_reads_and_writes_the_source_language(untrained):
    codec = monolingual(untrained("mbart25")).codec
    documents = [["tree river.", "bird stone."], ["doctor " * 30]]
    passages = Passages.pack(documents, codec, Noise(tokens=21), 0)
    every, english = np.arange(3), codec.tokenizer.convert_tokens_to_ids("en_XX")

    texts = ["tree river. bird stone.", " ".join(["doctor"] * 20), " ".join(["doctor"] * 10)]
    assert len(passages) == 3 and codec.decode(passages.targets(every)) == texts
    assert codec.framing.decoder_start == (english,)
    for source in passages.sources(every):
        assert codec.tokenizer.mask_token_id in source and source[-2:] == [codec.eos, english]


def test_t5_gets_sentinels_and_no_task(untrained, tmp_path):
    plain = untrained("t5")
    tokenizer = deepcopy(plain.tokenizer)
    tokenizer.add_tokens([f"<extra_id_{n}>" for n in range(100)])
    plain.save(plain.load_model(), tmp_path / "t5", tokenizer)
    codec = monolingual(Backbone.open(tmp_path / "t5")).codec
    passages = Passages.pack([["tree river bird stone meadow valley"]], codec, Noise(0.5), 0)
    (source,), (target,) = passages.sources(np.arange(1)), passages.targets(np.arange(1))

    assert target[0] == codec.tokenizer.get_vocab()["<extra_id_0>"] in source
    assert len(set(source + target) - {codec.eos, *passages.signs.sentinels}) == 6


def test_noise_is_new_each_epoch_and_the_same_in_any_batch_or_process(untrained):
    codec = monolingual(untrained("marian")).codec
    passages = Passages.pack(documents_of(tiny.corpus(2)), codec, Noise(), 0)
    first, second = map(np.sort, islice(passages.endless_batches(10_000, 0), 2))
    sent = pickle.loads(pickle.dumps(passages))

    assert passages.targets(first) == passages.targets(second)
    assert passages.sources(first) != passages.sources(second)
    assert sent.sources(second[2:4]) == passages.sources(second)[2:4]


def test_denoising_lowers_held_out_loss_and_leaves_a_backbone_that_translates(untrained, tmp_path):
    backbone, settings = untrained("mbart25"), Pretraining(method="full", epochs=2)
    checks = pretrain(backbone, documents_of(tiny.corpus()), settings, tmp_path / "denoised")

    assert checks[-1].dev_loss < checks[0].dev_loss - 0.3
    assert Backbone.open(tmp_path / "denoised").codec.framing == backbone.codec.framing
    with pytest.raises(InputError, match="no text to denoise"):
        pretrain(backbone, [[""]], settings, tmp_path / "none")
