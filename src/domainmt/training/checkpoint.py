"""The state of a run, stored so that a killed run goes on exactly where it was."""

import json
import logging
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Protocol

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save_file

from domainmt.models.tuning import Arrays
from domainmt.storage import atomic

log = logging.getLogger(__name__)

_BEST = "best/"


@dataclass(frozen=True)
class Check:
    """One point of the training curve. The dev figures are None where there is no dev text."""

    update: int
    rate: float
    train_loss: float | None
    dev_loss: float | None
    dev_bleu: float | None


@dataclass
class State:
    update: int = 0
    checks: list[Check] = field(default_factory=list)
    loss_sum: float = 0.0  # since the last check
    token_sum: int = 0
    best: Arrays = field(default_factory=dict)


class Resumable(Protocol):
    """Weights in training, with their optimiser."""

    def stored(self) -> Arrays:
        """By kind and name, as in `weight/NAME`. They need not be copies."""
        ...

    def restore(self, stored: Arrays) -> bool:
        """False, with nothing changed, if they are another learner's."""
        ...


def save_state(file: Path, state: State, learner: Resumable) -> None:
    arrays = learner.stored() | {_BEST + name: array for name, array in state.best.items()}
    arrays = {name: np.asarray(array, order="C") for name, array in arrays.items()}
    counters = [
        state.update,
        [asdict(check) for check in state.checks],
        state.loss_sum,
        state.token_sum,
    ]
    with atomic(file) as scratch:
        save_file(arrays, scratch, {"state": json.dumps(counters)})


def restore_state(file: Path, learner: Resumable) -> State:
    """Without a usable `file`, the run starts anew."""
    if not file.exists():
        return State()
    try:
        with safe_open(file, "np") as stored:
            update, checks, loss_sum, token_sum = json.loads(stored.metadata()["state"])
            arrays = {key: stored.get_tensor(key) for key in stored.keys()}  # noqa: SIM118
    except SafetensorError as error:
        log.warning("%s is damaged (%s), so training starts again.", file, error)
        return State()
    best = {key.removeprefix(_BEST): arrays.pop(key) for key in [*arrays] if key.startswith(_BEST)}
    if not learner.restore(arrays):
        log.warning("%s was made on another kind of device, so training starts again.", file)
        return State()
    log.info("Resuming from update %d.", update)
    return State(update, [Check(**check) for check in checks], loss_sum, token_sum, best)
