"""Text is drawn from known topics, whose words the tiny tokenizers keep whole."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from scipy.optimize import linear_sum_assignment
from scipy.sparse import csr_array
from torch.distributions import Normal, kl_divergence

from domainmt.errors import InputError
from domainmt.storage import digest
from domainmt.topics.bags import write_bags
from domainmt.topics.etm import ETM, Batch
from domainmt.topics.fitting import fit_topics
from domainmt.topics.model import TopicModel
from domainmt.topics.settings import TopicSettings
from domainmt.topics.text import documents_of
from tests import tiny

WORDS = [entry.split(":")[0] for words in tiny.WORDS.values() for entry in words.split()]
SMALL = TopicSettings(k=3, dimensions=8, hidden=16, epochs=6, batch=32, rate=1e-2)


@pytest.fixture(scope="module")
def codec(untrained):
    return untrained("t5").codec


def fit(codec, settings=SMALL, **options):
    return fit_topics(documents_of(tiny.corpus()), codec, settings, **options)


def known_topics(k=5):
    """Each topic has six words of its own and two of the next one's. A document mixes topics."""
    rng, beta = np.random.default_rng(0), np.zeros((k, len(WORDS)))
    for topic in range(k):
        beta[topic, (6 * topic + np.arange(8)) % len(WORDS)] = rng.permutation(8) + 2
    beta /= beta.sum(1, keepdims=True)
    mixes = rng.dirichlet([0.2] * k, 600)
    return beta, [[" ".join(rng.choice(WORDS, 60, p=mix @ beta))] for mix in mixes]


@pytest.mark.parametrize("start", ["text", "backbone", "random"])
def test_known_topics_are_recovered(codec, start):
    truth, documents = known_topics()
    tokens, embeddings = [token for (token,) in codec.pieces(WORDS)], None
    if start == "backbone":  # as a trained model's would, they hint at which words go together
        embeddings = np.random.default_rng(0).normal(0, 0.1, (len(codec.tokenizer), 16))
        embeddings[tokens, :5] += truth.T > 0
    settings = replace(SMALL, k=5, dimensions=16, hidden=64, start=start, epochs=40, patience=10)
    model = fit_topics(documents, codec, settings, embeddings)

    columns = np.searchsorted(model.tokens, tokens)
    misplaced = np.abs(truth[:, None] - model.beta()[None, :, columns]).sum(2) / 2
    assert misplaced[linear_sum_assignment(misplaced)].max() < 0.1  # of a topic's probability


def test_the_sparse_loss_and_its_gradients_are_the_papers_dense_ones():
    rng = np.random.default_rng(0)
    counts = rng.poisson(0.5, (6, 20)).astype(np.float32)
    model = ETM(rng.normal(size=(20, 4)), rng.normal(size=(3, 4)), 5)
    dense, noise = torch.tensor(counts), torch.tensor(rng.standard_normal((6, 3), np.float32))

    hidden = dense / dense.sum(1, keepdim=True) @ model.words + model.bias
    mean, log_variance = model.encoder(hidden).split(3, 1)
    posterior = Normal(mean, log_variance.exp().sqrt())
    theta = (mean + noise * posterior.scale).softmax(1)
    beta = (model.rho @ model.alpha.T).softmax(0).T
    losses = kl_divergence(posterior, Normal(0, 1)).sum(1) - (dense * (theta @ beta).log()).sum(1)

    loss = model.loss(Batch.of(csr_array(counts), "cpu"), noise)
    assert loss.item() == pytest.approx(losses.mean().item(), rel=1e-5)
    gradients = (torch.autograd.grad(each, [*model.parameters()]) for each in (loss, losses.mean()))
    torch.testing.assert_close(*gradients, rtol=1e-3, atol=1e-4)


def test_training_stops_when_perplexity_does_and_keeps_the_best_epoch(codec):
    model = fit(codec, replace(SMALL, epochs=200, patience=3))
    perplexities = model.summary.perplexities
    best = 1 + np.argmin(perplexities)

    assert len(perplexities) == best + 3 < 200
    assert np.array_equal(fit(codec, replace(SMALL, epochs=best)).rho, model.rho)


def test_a_killed_run_goes_on_and_writes_the_same_bytes(codec, tmp_path, monkeypatch):
    def kill(epoch, _):
        if epoch == 4:
            raise KeyboardInterrupt

    monkeypatch.setattr("domainmt.topics.fitting._SAVE_EVERY", 0)
    with pytest.raises(KeyboardInterrupt):
        fit(codec, scratch=tmp_path, on_epoch=kill)
    epochs = []
    fit(codec, scratch=tmp_path, on_epoch=lambda n, _: epochs.append(n)).save(tmp_path / "resumed")
    fit(codec).save(tmp_path / "whole")

    assert epochs == [4, 5, 6]
    assert digest(tmp_path / "resumed") == digest(tmp_path / "whole")


@pytest.mark.parametrize("family", ["t5", "marian", "mbart25", "scratch"])
def test_the_table_has_rows_for_the_texts_subwords_and_zeros_for_all_else(untrained, family):
    codec = untrained(family).codec
    documents = [[*own, "7 € <b>Arzt</b>"] for own in documents_of(tiny.corpus())]
    documents[0].append("Blume")  # too rare
    table = fit_topics(documents, codec, replace(SMALL, epochs=1)).table()

    expected = {token for ids in codec.pieces([*WORDS, "Arzt"]) for token in ids}
    expected.discard(codec.tokenizer.get_vocab()["▁"])
    assert set(np.flatnonzero(table.any(1))) == expected


def test_long_documents_are_cut_evenly_and_the_most_widespread_subwords_left_out(codec, tmp_path):
    others = [entry.split(":")[1] for words in tiny.WORDS.values() for entry in words.split()]
    pieces = zip([*WORDS, *others], codec.pieces([*WORDS, *others]), strict=True)
    words = [word for word, ids in pieces if len(ids) == 1 and word != "doctor"]
    documents = [[f"doctor {a} {b}" for a, b in zip(words, words[1:] + words[:1], strict=True)]] * 3
    settings = replace(SMALL, passage=16)
    bags = write_bags(documents, codec, settings, tmp_path / "tokens")

    assert sorted(bags.words) == sorted(f"▁{word}" for word in words)
    assert set(bags.counts().sum(0)) == {6}
    assert np.ptp(np.diff(bags.spans)) <= 1 and 12 < np.diff(bags.spans).max() <= 16


def test_a_stored_model_loads_and_damage_is_named(codec, tmp_path):
    model, folder = fit(codec), tmp_path / "topics"
    model.save(folder)
    loaded = TopicModel.load(folder)
    assert loaded.summary == model.summary and np.array_equal(loaded.beta(), model.beta())
    assert np.array_equal(loaded.table(model.size + 5)[:-5], model.table())

    (folder / "topics.safetensors").write_bytes(b"cut")
    with pytest.raises(InputError, match="missing or damaged"):
        TopicModel.load(folder)


@pytest.mark.parametrize(
    ("documents", "changes", "message"),
    [
        ([], {}, "only 0 subwords"),
        ([["12 + 7 %s"]] * 50, {}, "only 0 subwords"),
        ([[" ".join(WORDS)]] * 4, {}, "the text has 4 passages"),
        ([[word] for word in WORDS] * 3, {}, "the text has 0 passages"),
        ([[" ".join(WORDS[n:])] for n in range(25)], {"rate": 1e6}, "Lower topics.rate"),
    ],
)
def test_what_cannot_be_fitted_is_refused(codec, documents, changes, message):
    with pytest.raises(InputError, match=message):
        fit_topics(documents, codec, replace(SMALL, **changes))
