"""The state of a run, stored so that a killed run goes on exactly where it was."""

import json
import logging
from dataclasses import asdict, dataclass, field
from pathlib import Path

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file

from domainmt.models.tuning import Arrays
from domainmt.storage import atomic

log = logging.getLogger(__name__)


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


def save_state(
    file: Path,
    state: State,
    weights: dict[str, torch.nn.Parameter],
    optimizer: torch.optim.Optimizer,
) -> None:
    tensors = {f"best/{name}": torch.from_numpy(array) for name, array in state.best.items()}
    for name, weight in weights.items():
        tensors[f"weight/{name}"] = weight.detach()
        tensors |= {f"{key}/{name}": value for key, value in optimizer.state[weight].items()}
    counters = [
        state.update,
        [asdict(check) for check in state.checks],
        state.loss_sum,
        state.token_sum,
    ]
    with atomic(file) as scratch:
        save_file(tensors, scratch, {"state": json.dumps(counters)})


def restore_state(
    file: Path, weights: dict[str, torch.nn.Parameter], optimizer: torch.optim.Optimizer
) -> State:
    """Load `file` into the weights and the optimiser. Without a usable one, the run starts anew."""
    if not file.exists():
        return State()
    try:
        with safe_open(file, "pt") as stored:
            update, checks, loss_sum, token_sum = json.loads(stored.metadata()["state"])
            tensors = {key: stored.get_tensor(key).clone() for key in stored.keys()}  # noqa: SIM118
    except SafetensorError as error:
        log.warning("%s is damaged (%s), so training starts again.", file, error)
        return State()
    if not all(f"weight/{name}" in tensors for name in weights):
        log.warning("%s was made on another kind of device, so training starts again.", file)
        return State()
    state = State(update, [Check(**check) for check in checks], loss_sum, token_sum)
    for key, tensor in tensors.items():
        kind, _, name = key.partition("/")
        if kind == "best":
            state.best[name] = tensor.numpy()
        elif kind == "weight":
            weights[name].data.copy_(tensor)
        else:
            optimizer.state[weights[name]][kind] = tensor.to(weights[name].device)
    log.info("Resuming from update %d.", update)
    return state
