"""The training loop."""

import logging
import math
import time
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np
import torch

from domainmt import hardware, heap
from domainmt.errors import InputError
from domainmt.models.adapters import Tensors, Tuning, add_adapters, trainable, unfreeze
from domainmt.models.backbone import Backbone
from domainmt.progress import progress
from domainmt.training.checkpoint import Check, State, restore_state, save_state
from domainmt.training.dropout import QuickDropout
from domainmt.training.examples import Examples
from domainmt.training.objective import summed_loss
from domainmt.training.recipe import Recipe
from domainmt.training.schedules import learning_rate
from domainmt.training.validation import dev_bleu, dev_loss

log = logging.getLogger(__name__)

_MAX_GRADIENT_NORM = 1.0
_SECONDS_BETWEEN_SAVES = 30.0
_MAX_SHARE_SAVING = 0.02  # of the time: a large model's state is saved less often


@dataclass(frozen=True)
class Trained:
    tuning: Tuning  # as it was at the best check
    best: Check
    checks: list[Check]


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
    on_first_epoch: Callable[[Tuning], None] | None = None,
) -> Trained:
    """Train for `updates`, or until dev stops improving, and keep the best checkpoint.

    The untrained model is the first checkpoint; with no dev text the last one is kept.
    A run that finds its `state_file` goes on from there, to the result of an unbroken run.
    `on_first_epoch` is given the weights after one epoch, or the last ones of a shorter run.
    """
    heap.keep_freed()
    run = _Run(backbone, examples, dev, recipe, updates)
    if state_file:
        run.state = restore_state(state_file, run.weights, run.optimizer)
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
            if on_first_epoch and state.update == epoch:
                on_first_epoch(run.tuning(run.snapshot()))
            now = time.monotonic()
            if state_file and (now >= next_save or state.update == updates or run.stalled()):
                save_state(state_file, state, run.weights, run.optimizer)
                spent = time.monotonic() - now
                next_save = now + max(_SECONDS_BETWEEN_SAVES, spent / _MAX_SHARE_SAVING)

    if on_first_epoch and state.update < epoch:
        on_first_epoch(run.tuning(run.snapshot()))
    best = state.checks[run.best_index()]
    log.info("%s: kept the checkpoint at update %d of %d.", title, best.update, state.update)
    return Trained(run.tuning(state.best), best, state.checks)


class _Run:
    """A model in training."""

    def __init__(
        self, backbone: Backbone, examples: Examples, dev: Examples, recipe: Recipe, updates: int
    ) -> None:
        self.backbone, self.examples, self.dev = backbone, examples, dev
        self.recipe, self.updates = recipe, updates
        self.model = backbone.load_model(recipe.dropout)
        torch.manual_seed(recipe.seed)
        if recipe.method == "lora":
            add_adapters(self.model, recipe.rank, recipe.scale)
        else:
            unfreeze(self.model)
        device = hardware.device()
        self.weights = trainable(self.model.to(device))
        self.optimizer = torch.optim.Adam(self.weights.values(), betas=(0.9, 0.98), fused=True)
        self.state = State()
        self.quick_dropout = device == "cpu" and recipe.method == "full"
        on_recent_gpu = device == "cuda" and torch.cuda.is_bf16_supported(including_emulation=False)
        mixed = recipe.precision == "bfloat16" or (recipe.precision == "auto" and on_recent_gpu)
        self.autocast = lambda: torch.autocast(device, torch.bfloat16, enabled=mixed)

    def rate(self) -> float:
        losses = [check.dev_loss for check in self.state.checks if check.dev_loss is not None]
        return learning_rate(self.recipe, self.state.update, self.updates, losses)

    def step(self, batches: Sequence[np.ndarray]) -> None:
        state, examples = self.state, self.examples
        state.update += 1
        # Dropout depends on the update alone, so resuming needs no generator state.
        seed = self.recipe.seed * 1_000_003 + state.update
        torch.manual_seed(seed)
        dropout = QuickDropout(seed) if self.quick_dropout else nullcontext()
        self.model.train()
        tokens = sum(map(examples.target_tokens, batches))
        for batch in batches:
            sides = examples.sources(batch), examples.targets(batch)
            with self.autocast(), dropout:
                loss = summed_loss(
                    self.model, self.backbone.codec, *sides, self.recipe.label_smoothing
                )
            (loss / tokens).backward()
            state.loss_sum += loss.item()
        state.token_sum += tokens
        if not math.isfinite(state.loss_sum):
            cause = f"training diverged at update {state.update}"
            raise InputError(cause, f"Lower the learning rate, which is {self.recipe.rate}.")
        torch.nn.utils.clip_grad_norm_(self.weights.values(), _MAX_GRADIENT_NORM)
        self.optimizer.param_groups[0]["lr"] = self.rate()
        self.optimizer.step()
        self.optimizer.zero_grad()

    def check(self) -> Check:
        state, loss, bleu = self.state, None, None
        self.model.eval()
        if len(self.dev):
            with self.autocast():
                loss = dev_loss(self.model, self.backbone.codec, self.dev, self.recipe)
                if self.recipe.select_by == "bleu":
                    bleu = dev_bleu(self.model, self.backbone, self.dev)
        train_loss = state.loss_sum / state.token_sum if state.token_sum else None
        state.checks.append(Check(state.update, self.rate(), train_loss, loss, bleu))
        state.loss_sum, state.token_sum = 0.0, 0
        if self.best_index() == len(state.checks) - 1:
            state.best = self.snapshot()
        return state.checks[-1]

    def snapshot(self) -> Tensors:
        return {name: weight.detach().to("cpu", copy=True) for name, weight in self.weights.items()}

    def tuning(self, tensors: Tensors) -> Tuning:
        return Tuning(tensors, self.recipe.scale if self.recipe.method == "lora" else None)

    def best_index(self) -> int:
        checks = self.state.checks
        if not len(self.dev):
            return len(checks) - 1
        merits = [(check.dev_bleu or 0, -(check.dev_loss or 0)) for check in checks]
        return merits.index(max(merits))

    def stalled(self) -> bool:
        return len(self.state.checks) - 1 - self.best_index() >= self.recipe.patience
