"""Training with the official fairseq release, in a process of its own."""

import json
import logging
import math
import os
import subprocess
import sys
import zipfile
from collections.abc import Callable, Generator, Iterator
from contextlib import closing
from dataclasses import asdict
from importlib.util import find_spec
from pathlib import Path

import numpy as np
from safetensors.torch import save_file

from domainmt.compute import hardware
from domainmt.errors import InputError
from domainmt.models.backbone import Backbone
from domainmt.models.dictionaries import write_dictionary
from domainmt.models.fairseq import read_weights
from domainmt.models.transformer import dictionaries_of, fairseq_weights, load_weights
from domainmt.models.tuning import Tuning
from domainmt.progress import progress
from domainmt.storage import naming_full_disk, read_json, remove, write_json
from domainmt.training import fairseq_launcher
from domainmt.training.checkpoint import Check
from domainmt.training.examples import Examples
from domainmt.training.fairseq_launcher import FIRST_EPOCH, LANGUAGES, START
from domainmt.training.fairseq_options import (
    check_supported,
    checking_options,
    command_line,
    model_options,
    recipe_options,
)
from domainmt.training.loop import Trained
from domainmt.training.pytorch import dev_loss
from domainmt.training.recipe import Recipe

log = logging.getLogger(__name__)

INSTALL = "pip install --no-deps fairseq==0.12.2 bitarray"
_NATS = math.log(2)  # in one bit, which is fairseq's unit of loss


def require_fairseq(backbone: Backbone, recipe: Recipe) -> None:
    check_supported(backbone.config, recipe)
    if backbone.fused_sides:
        cause = "fairseq cannot train a model with topic fusion"
        raise InputError(cause, "Set baseline.trainer to domainmt.")
    if not (find_spec("fairseq_cli") and find_spec("bitarray")):
        raise InputError("fairseq is not installed", f"Install it with `{INSTALL}`.")


def train_with_fairseq(
    backbone: Backbone,
    examples: Examples,
    dev: Examples,
    recipe: Recipe,
    updates: int,
    folder: Path,
    *,
    on_check: Callable[[Check], None] = lambda _: None,
    on_first_epoch: Callable[[Tuning], None] | None = None,
) -> Trained:
    """As `loop.train`. A run that finds its `folder` goes on from its last check."""
    require_fairseq(backbone, recipe)
    record, finished, saved = folder / "checks.json", folder / "finished", folder / "checkpoints"
    if not zipfile.is_zipfile(saved / "checkpoint_last.pt"):  # absent, or cut short by a kill
        remove(folder)
    if record.exists():
        checks = {fields["update"]: Check(**fields) for fields in read_json(record)}
    else:
        checks = {0: _first_check(backbone, dev, recipe)}
    for check in checks.values():
        on_check(check)
    if updates and not finished.exists():
        with naming_full_disk(folder):
            command = write_job(backbone, examples, dev, recipe, updates, folder)
        with closing(_run(command, folder / "fairseq.log")) as reports:
            for check in _checks(reports, updates):
                checks[check.update] = check
                write_json(record, [asdict(each) for each in checks.values()])
                on_check(check)
        finished.touch()

    curve = [checks[update] for update in sorted(checks)]
    # fairseq goes by the one figure, and keeps the later of two equal checkpoints.
    best = max(reversed(curve), key=lambda check: _merit(check, recipe))
    file = saved / ("checkpoint_best.pt" if len(dev) else "checkpoint_last.pt")
    if on_first_epoch:
        on_first_epoch(_tuning(backbone, folder / FIRST_EPOCH if updates else None))
    log.info("fairseq: kept the checkpoint at update %d of %d.", best.update, curve[-1].update)
    return Trained(_tuning(backbone, file if best.update else None), best, curve)


def write_job(
    backbone: Backbone,
    examples: Examples,
    dev: Examples,
    recipe: Recipe,
    updates: int,
    folder: Path,
) -> list[str]:
    """Write what fairseq needs to start from the backbone, and give the command that trains."""
    folder.mkdir(parents=True, exist_ok=True)
    dictionaries = dictionaries_of(backbone.codec.tokenizer)
    for language, tokens in zip(LANGUAGES, dictionaries, strict=True):
        write_dictionary(folder / f"dict.{language}.txt", tokens)
    parts = {"train": examples, "valid": dev} if len(dev) else {"train": examples}
    for name, part in parts.items():
        np.savez(folder / f"{name}.npz", tokens=part.tokens, bounds=part.bounds)
    model = backbone.load_model(recipe.dropout)
    weights = fairseq_weights(model, *map(len, dictionaries))
    save_file({name: weight.clone() for name, weight in weights.items()}, folder / START)

    options = {
        "source-lang": LANGUAGES[0],
        "target-lang": LANGUAGES[1],
        "save-dir": folder / "checkpoints",
        "distributed-world-size": 1,
        "num-workers": 0,
        "log-format": "json",
        "log-interval": 1,
        **model_options(model, weights),
        **recipe_options(recipe, updates, len(dictionaries[1])),
        **checking_options(recipe, updates, has_dev=bool(len(dev))),
    }
    longest = max(int(np.diff(part.bounds).max()) for part in parts.values())
    options["max-tokens"] = max(recipe.batch_tokens, longest)  # fairseq stops at a longer pair
    launcher = [sys.executable, "-m", fairseq_launcher.__name__, "job", str(folder)]
    return [*launcher, *command_line(options)]


def _first_check(backbone: Backbone, dev: Examples, recipe: Recipe) -> Check:
    """fairseq does not score the model that it starts from. Our BLEU would not compare with its."""
    if not len(dev):
        return Check(0, 0.0, None, None, None)
    model = backbone.load_model().to(hardware.device())
    return Check(0, 0.0, None, dev_loss(model, backbone.codec, dev, recipe), None)


def _run(command: list[str], log_file: Path) -> Generator[dict[str, str], None, None]:
    """Yield the figures that fairseq prints. All else that it prints goes to `log_file`."""
    environment = os.environ | {"LOGLEVEL": "INFO", "PYTHONIOENCODING": "utf-8"}
    last = ""
    with (
        log_file.open("a", encoding="utf-8", buffering=1) as kept,
        subprocess.Popen(
            command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, env=environment
        ) as process,
    ):
        try:
            for line in (raw.decode(errors="replace") for raw in process.stdout or ()):
                source, _, message = line.partition(" | INFO | ")[2].partition(" | ")
                if source != "train_inner":
                    kept.write(line)
                    last = line.strip() or last
                if source in ("train_inner", "valid"):
                    yield json.loads(message)
            process.wait()
        finally:
            process.kill()
    if process.returncode:
        cause = f"fairseq stopped with status {process.returncode}: {last[:300]}"
        raise InputError(cause, f"Its whole output is in {log_file}.")


def _checks(reports: Iterator[dict[str, str]], updates: int) -> Iterator[Check]:
    """One for each time that dev is scored. Without dev, one at the end."""
    update, rate, loss_sum, token_sum = 0, 0.0, 0.0, 0.0
    with progress("fairseq", "updates", total=updates) as bar:
        for report in reports:
            if "valid_loss" in report:
                loss = float(report["valid_loss"]) * _NATS
                bleu = float(report["valid_bleu"]) if "valid_bleu" in report else None
                train_loss = loss_sum / token_sum if token_sum else None
                yield Check(update, rate, train_loss, loss, bleu)
                loss_sum = token_sum = 0.0
            else:
                update, rate = int(float(report["num_updates"])), float(report["lr"])
                loss_sum += float(report["loss"]) * _NATS * float(report["wpb"])
                token_sum += float(report["wpb"])
                bar.update(update - bar.n)
    if token_sum:
        yield Check(update, rate, loss_sum / token_sum, None, None)


def _merit(check: Check, recipe: Recipe) -> float:
    return (check.dev_bleu or 0) if recipe.select_by == "bleu" else -(check.dev_loss or 0)


def _tuning(backbone: Backbone, checkpoint: Path | None) -> Tuning:
    """The checkpoint's weights, or else the backbone's own."""
    model = load_weights(backbone.load_model(), read_weights(checkpoint) if checkpoint else {})
    return Tuning(
        {name: weight.detach().numpy() for name, weight in model.named_parameters()}, None
    )
