"""Fit the topic model to monolingual text, until held-out perplexity stops falling."""

import math
from collections.abc import Callable, Iterable
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import torch

from domainmt import hardware
from domainmt.errors import InputError
from domainmt.models.codec import Codec
from domainmt.progress import progress
from domainmt.topics.bags import Bags, write_bags
from domainmt.topics.etm import ETM, Batch
from domainmt.topics.model import Summary, Topic, TopicModel
from domainmt.topics.quality import coherence, diversity, top_words
from domainmt.topics.settings import TopicSettings
from domainmt.topics.start import starting_point
from domainmt.topics.text import Document

_HELD_OUT = 0.1
_MOST_HELD_OUT = 5000  # passages
_SAMPLE = 50_000  # passages that the starting point and the topics' shares are taken from


def fit_topics(
    documents: Iterable[Document],
    codec: Codec,
    settings: TopicSettings,
    embeddings: np.ndarray | None = None,
    *,
    scratch: Path | None = None,
    on_epoch: Callable[[int, float], None] | None = None,
) -> TopicModel:
    """`embeddings` are the backbone's, (tokens, width), for the setting `start: backbone`.

    `scratch` is a folder for working files. `on_epoch` gets the epoch and held-out perplexity.
    """
    if (embeddings is not None) != (settings.start == "backbone"):
        raise ValueError("embeddings go with start='backbone', and only with it")
    with TemporaryDirectory(ignore_cleanup_errors=True) as temporary:
        bags = write_bags(documents, codec, settings, (scratch or Path(temporary)) / "tokens")
        train, held_out = hold_out(bags, settings.seed)
        sample = train.take(slice(_SAMPLE))
        own = None if embeddings is None else embeddings[bags.tokens]
        with torch.random.fork_rng([]):
            torch.default_generator.manual_seed(settings.seed)
            model = ETM(*starting_point(sample.counts(), own, settings), settings.hidden)
        perplexities = _train(model.to(hardware.device()), train, held_out, settings, on_epoch)

        shares = _shares(model, sample, settings.batch)
        order = np.argsort(-shares, kind="stable")
        rho, alpha = model.rho.numpy(force=True), model.alpha.numpy(force=True)[order]
        top = top_words(alpha @ rho.T)
        words = [codec.tokenizer.convert_ids_to_tokens(ids) for ids in bags.tokens[top].tolist()]
        scores = coherence(top, bags.batches())
        topics = list(map(Topic, words, shares[order].tolist(), scores.tolist()))
        summary = Summary(topics, diversity(top), perplexities, len(bags), len(bags.tokens))
        return TopicModel(bags.tokens, rho, alpha, len(bags.columns), summary)


def hold_out(bags: Bags, seed: int) -> tuple[Bags, Bags]:
    """The passages to train on, shuffled, and those to stop by."""
    order = np.random.default_rng(seed).permutation(len(bags))
    count = min(math.ceil(len(bags) * _HELD_OUT), _MOST_HELD_OUT)
    return bags.take(order[count:]), bags.take(order[:count])


def optimizer_for(model: ETM, settings: TopicSettings) -> torch.optim.Adam:
    return torch.optim.Adam(model.parameters(), settings.rate, fused=True)


def train_epoch(
    model: ETM, optimizer: torch.optim.Adam, bags: Bags, batch: int, rng: np.random.Generator
) -> None:
    device = model.rho.device
    for counts in bags.take(rng.permutation(len(bags))).batches(batch):
        noise = rng.standard_normal((counts.shape[0], len(model.alpha)), np.float32)
        optimizer.zero_grad()
        loss = model.loss(Batch.of(counts, device), torch.from_numpy(noise).to(device))
        torch.autograd.backward(loss)
        optimizer.step()


@torch.no_grad()
def perplexity(model: ETM, bags: Bags, batch: int) -> float:
    """Of each passage's second half, under the topics that are found in its first."""
    total = words = 0.0
    for halves in zip(*(half.batches(batch) for half in bags.halves()), strict=True):
        seen, unseen = (Batch.of(counts, model.rho.device) for counts in halves)
        total += model.log_likelihood(model.theta(seen), unseen).item()
        words += unseen.counts.sum().item()
    return math.exp(-total / max(words, 1))


def _train(
    model: ETM,
    train: Bags,
    held_out: Bags,
    settings: TopicSettings,
    on_epoch: Callable[[int, float], None] | None,
) -> list[float]:
    """Leave `model` at its best epoch, and return each epoch's perplexity."""
    optimizer, best = optimizer_for(model, settings), {}
    perplexities: list[float] = []
    for epoch in progress("fitting topics", "epochs", range(1, settings.epochs + 1)):
        rng = np.random.default_rng([settings.seed, epoch])
        train_epoch(model, optimizer, train, settings.batch, rng)
        latest = perplexity(model, held_out, settings.batch)
        if not math.isfinite(latest):
            raise InputError(f"the topic model diverged in epoch {epoch}", "Lower topics.rate.")
        if latest < min(perplexities, default=math.inf):
            best = {name: weight.clone() for name, weight in model.state_dict().items()}
        perplexities.append(latest)
        if on_epoch:
            on_epoch(epoch, latest)
        if min(perplexities[-settings.patience :]) > min(perplexities):
            break
    model.load_state_dict(best)
    return perplexities


@torch.no_grad()
def _shares(model: ETM, bags: Bags, batch: int) -> np.ndarray:
    """(topics,): the share of the words that each topic accounts for."""
    batches = (Batch.of(counts, model.rho.device) for counts in bags.batches(batch))
    words = torch.stack([each.lengths @ model.theta(each) for each in batches]).sum(0)
    return (words / words.sum()).numpy(force=True)
