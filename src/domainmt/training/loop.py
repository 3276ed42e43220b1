"""The training loop."""

import logging
import math
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np

from domainmt.compute import heap
from domainmt.compute.ranks import ALONE, Ranks
from domainmt.errors import InputError
from domainmt.models.backbone import Backbone
from domainmt.models.tuning import Arrays, Tuning
from domainmt.progress import progress
from domainmt.training.checkpoint import Check, State, restore_state, save_state
from domainmt.training.examples import Examples
from domainmt.training.learners import learner_for
from domainmt.training.recipe import Recipe
from domainmt.training.schedules import learning_rate
from domainmt.training.validation import greedy_bleu

log = logging.getLogger(__name__)

_SECONDS_BETWEEN_SAVES = 30.0
_MAX_SHARE_SAVING = 0.02  # of the time: a large model's state is saved less often


@dataclass(frozen=True)
class Trained:
    tuning: Tuning  # as it was at the best check
    best: Check
    checks: list[Check]


@contextmanager
def _naming_full_gpu() -> Iterator[None]:
    """Batches shrink to fit, so what is left is the weights and the optimiser's state."""
    try:
        yield
    except RuntimeError as error:
        if not isinstance(error, getattr(sys.modules.get("torch"), "OutOfMemoryError", ())):
            raise
        remedy = "Free the GPU, train with the method lora, or choose a smaller model."
        raise InputError("the GPU's memory does not hold the model in training", remedy) from None


@_naming_full_gpu()
def train(
    backbone: Backbone,
    examples: Examples,
    dev: Examples,
    recipe: Recipe,
    updates: int,
    *,
    title: str = "training",
    state_file: Path | None = None,
    on_check: Callable[[Check], None] = lambda _: None,
    on_update: Callable[[int], None] = lambda _: None,
    on_first_epoch: Callable[[Tuning], None] | None = None,
    ranks: Ranks = ALONE,
) -> Trained:
    """Train for `updates`, or until dev stops improving, and keep the best checkpoint.

    The untrained model is the first checkpoint; with no dev text the last one is kept.
    A run that finds its `state_file` goes on from there, to the result of an unbroken run.
    `on_first_epoch` is given the weights after one epoch, or the last ones of a shorter run.
    Several `ranks` share each update's pairs. Only their leader saves, or calls back.
    """
    heap.keep_freed()
    run = _Run(backbone, examples, dev, recipe, updates, ranks)
    if state_file:
        run.state = restore_state(state_file, run.learner)
    if not ranks.leads:
        state_file, on_first_epoch = None, None
        on_check, on_update = lambda _: None, lambda _: None
    state = run.state
    if not state.checks:
        run.check()
    for check in state.checks:
        on_check(check)

    count = max(1, math.ceil(recipe.epochs * recipe.checks_per_epoch))
    epoch = math.ceil(len(examples.batches(recipe.batch_tokens)) / recipe.accumulate)
    checked = {math.ceil(updates * number / count) for number in range(1, count + 1)}
    batches = examples.endless_batches(recipe.batch_tokens, recipe.seed)
    batches = islice(batches, state.update * recipe.accumulate, None)
    next_save = time.monotonic() + _SECONDS_BETWEEN_SAVES
    with progress(title, "updates", total=updates - state.update) as bar:
        while state.update < updates and not run.stalled():
            run.step(list(islice(batches, recipe.accumulate)))
            bar.set_postfix(loss=f"{state.loss_sum / state.token_sum:.3f}", refresh=False)
            bar.update()
            if state.update in checked:
                on_check(run.check())
            on_update(state.update)
            if on_first_epoch and state.update == epoch:
                on_first_epoch(run.tuning(run.learner.snapshot()))
            now = time.monotonic()
            if state_file and (now >= next_save or state.update == updates or run.stalled()):
                save_state(state_file, state, run.learner)
                spent = time.monotonic() - now
                next_save = now + max(_SECONDS_BETWEEN_SAVES, spent / _MAX_SHARE_SAVING)

    if on_first_epoch and state.update < epoch:
        on_first_epoch(run.tuning(run.learner.snapshot()))
    best = state.checks[run.best_index()]
    if ranks.leads:
        log.info("%s: kept the checkpoint at update %d of %d.", title, best.update, state.update)
    return Trained(run.tuning(state.best), best, state.checks)


class _Run:
    """A model in training."""

    def __init__(
        self,
        backbone: Backbone,
        examples: Examples,
        dev: Examples,
        recipe: Recipe,
        updates: int,
        ranks: Ranks,
    ) -> None:
        self.backbone, self.examples, self.dev = backbone, examples, dev
        self.recipe, self.updates, self.ranks = recipe, updates, ranks
        self.learner, self.state = learner_for(backbone, recipe), State()

    def rate(self) -> float:
        losses = [check.dev_loss for check in self.state.checks if check.dev_loss is not None]
        return learning_rate(self.recipe, self.state.update, self.updates, losses)

    def step(self, batches: Sequence[np.ndarray]) -> None:
        state, ranks = self.state, self.ranks
        state.update += 1
        tokens = sum(map(self.examples.target_tokens, batches))
        # Dropout depends on the update and the rank alone, so resuming needs no generator state.
        seed = self.recipe.seed * 1_000_003 + state.update + ranks.rank * 1_000_000_007
        losses = self.learner.backward(self.examples, ranks.share(batches), tokens, seed)
        for loss in ranks.total(losses):
            state.loss_sum += loss
        state.token_sum += tokens
        if not math.isfinite(state.loss_sum):
            cause = f"training diverged at update {state.update}"
            raise InputError(cause, f"Lower the learning rate, which is {self.recipe.rate}.")
        self.learner.update(self.rate(), ranks)

    def dev_scores(self) -> tuple[float | None, float | None]:
        """The loss and BLEU."""
        if not len(self.dev):
            return None, None
        learner, by_bleu = self.learner, self.recipe.select_by == "bleu"
        bleu = greedy_bleu(learner.engine(), self.backbone, self.dev) if by_bleu else None
        return learner.dev_loss(self.dev), bleu

    def check(self) -> Check:
        state, (loss, bleu) = self.state, self.ranks.from_leader(self.dev_scores)
        train_loss = state.loss_sum / state.token_sum if state.token_sum else None
        state.checks.append(Check(state.update, self.rate(), train_loss, loss, bleu))
        state.loss_sum, state.token_sum = 0.0, 0
        if self.best_index() == len(state.checks) - 1:
            state.best = self.learner.snapshot()
        return state.checks[-1]

    def tuning(self, tensors: Arrays) -> Tuning:
        return Tuning(tensors, self.recipe.scale if self.recipe.method == "lora" else None)

    def best_index(self) -> int:
        checks = self.state.checks
        if not len(self.dev):
            return len(checks) - 1
        merits = [(check.dev_bleu or 0, -(check.dev_loss or 0)) for check in checks]
        return merits.index(max(merits))

    def stalled(self) -> bool:
        return len(self.state.checks) - 1 - self.best_index() >= self.recipe.patience
