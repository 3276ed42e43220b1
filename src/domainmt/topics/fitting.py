"""Fit the topic model to monolingual text, until held-out perplexity stops falling."""

import logging
import math
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import torch

from domainmt.compute import hardware, heap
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
from domainmt.training.checkpoint import Check, State, restore_state, save_state
from domainmt.training.optimised import Optimised

log = logging.getLogger(__name__)

_HELD_OUT = 0.1
_MOST_HELD_OUT = 5000  # passages
_SAMPLE = 4_000_000  # subwords that the starting point and the topics' shares are taken from
_SAVE_EVERY = 60  # seconds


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

    `scratch` is a folder for working files, from which a killed run with the same inputs goes on.
    `on_epoch` is given each epoch and its held-out perplexity.
    """
    if (embeddings is not None) != (settings.start == "backbone"):
        raise ValueError("embeddings go with start='backbone', and only with it")
    with TemporaryDirectory(ignore_cleanup_errors=True) as temporary:
        folder = scratch or Path(temporary)
        bags = write_bags(documents, codec, settings, folder / "tokens")
        train, held_out = hold_out(bags, settings.seed)
        sample = train.first(_SAMPLE)
        own = None if embeddings is None else embeddings[bags.tokens]
        with torch.random.fork_rng([]):
            torch.default_generator.manual_seed(settings.seed)
            model = ETM(*starting_point(sample.counts(), own, settings), settings.hidden)
        model.to(hardware.device())
        perplexities = _train(model, train, held_out, settings, folder / "state", on_epoch)
        return _describe(model, bags, _shares(model, sample, settings.batch), perplexities)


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
    state_file: Path,
    on_epoch: Callable[[int, float], None] | None,
) -> list[float]:
    """Leave `model` at its best epoch, and return each epoch's perplexity."""
    heap.keep_freed()
    optimizer, weights = optimizer_for(model, settings), dict(model.named_parameters())
    optimised = Optimised(weights, optimizer)
    state, saved = restore_state(state_file, optimised), time.monotonic()
    perplexities = [check.dev_loss or math.inf for check in state.checks]
    epochs = range(len(perplexities) + 1, settings.epochs + 1)
    for epoch in progress("fitting topics", "epochs", epochs):
        rng = np.random.default_rng([settings.seed, epoch])
        train_epoch(model, optimizer, train, settings.batch, rng)
        latest = perplexity(model, held_out, settings.batch)
        if not math.isfinite(latest):
            raise InputError(f"the topic model diverged in epoch {epoch}", "Lower topics.rate.")
        if latest < min(perplexities, default=math.inf):
            state.best = {name: own.numpy(force=True).copy() for name, own in weights.items()}
        perplexities.append(latest)
        if on_epoch:
            on_epoch(epoch, latest)
        if epoch - 1 - np.argmin(perplexities) >= settings.patience:
            break
        if time.monotonic() - saved >= _SAVE_EVERY:
            checks = [Check(n, settings.rate, None, p, None) for n, p in enumerate(perplexities, 1)]
            save_state(state_file, State(epoch, checks, best=state.best), optimised)
            saved = time.monotonic()
    model.load_state_dict({name: torch.from_numpy(own) for name, own in state.best.items()})
    return perplexities


def _describe(model: ETM, bags: Bags, shares: np.ndarray, perplexities: list[float]) -> TopicModel:
    order = np.argsort(-shares, kind="stable")
    rho, alpha = model.rho.numpy(force=True), model.alpha.numpy(force=True)[order]
    top = top_words(alpha @ rho.T)
    words = [[bags.words[column] for column in row] for row in top.tolist()]
    topics = map(Topic, words, shares[order].tolist(), coherence(top, bags.batches()).tolist())
    summary = Summary(list(topics), diversity(top), perplexities, len(bags), len(bags.tokens))
    if summary.collapsed:
        log.warning(
            "warning: the topics are nearly all the same. "
            "Give more text, set topics.start to text, or raise topics.patience."
        )
    return TopicModel(bags.tokens, rho, alpha, len(bags.columns), summary)


@torch.no_grad()
def _shares(model: ETM, bags: Bags, batch: int) -> np.ndarray:
    """(topics,): the share of the words that each topic accounts for."""
    batches = (Batch.of(counts, model.rho.device) for counts in bags.batches(batch))
    words = torch.stack([each.lengths @ model.theta(each) for each in batches]).sum(0)
    return (words / words.sum()).numpy(force=True)
