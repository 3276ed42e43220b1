"""What the two stages that train have in common."""

import logging
from collections.abc import Callable, Mapping
from dataclasses import asdict
from functools import partial

from domainmt.corpus.table import count_rows, read_table
from domainmt.errors import InputError
from domainmt.models.adapters import Tuning
from domainmt.models.backbone import Backbone
from domainmt.stages.context import Context
from domainmt.stages.layout import part_table
from domainmt.training.checkpoint import Check
from domainmt.training.examples import Examples
from domainmt.training.loop import Trained, train
from domainmt.training.recipe import Recipe

log = logging.getLogger(__name__)


def load_examples(backbone: Backbone) -> tuple[Examples, Examples]:
    """Train and dev."""
    table = part_table("train")
    examples = Examples.encode(read_table(table), backbone.codec)
    if left_out := count_rows(table) - len(examples):
        log.info("Pairs left out, as too long or with unmatched markup: %d.", left_out)
    if not len(examples):
        cause = "the model can be trained on none of these pairs"
        raise InputError(cause, "Check that it suits the languages.", file=table)
    return examples, Examples.encode(read_table(part_table("dev")), backbone.codec)


def train_logged(
    context: Context,
    title: str,
    backbone: Backbone,
    examples: Examples,
    dev: Examples,
    recipe: Recipe,
    updates: int,
    on_first_epoch: Callable[[Tuning], None] | None = None,
) -> Trained:
    """Train resumably, with the curves going to MLflow under `title`."""
    return train(
        backbone,
        examples,
        dev,
        recipe,
        updates,
        title=title,
        state_file=context.scratch / f"{title}.safetensors",
        on_check=partial(log_check, context, title),
        on_first_epoch=on_first_epoch,
    )


def log_check(context: Context, title: str, check: Check) -> None:
    figures = asdict(check)
    context.run.log_curve(title, figures.pop("update"), figures)


def summarise(trained: Trained, examples: Examples) -> dict[str, float]:
    figures: dict[str, float] = {
        "pairs": len(examples),
        "updates": trained.checks[-1].update,
        "best_update": trained.best.update,
    }
    if trained.best.dev_loss is not None:
        figures["dev_loss"] = round(trained.best.dev_loss, 4)
    return figures


def write_curves(context: Context, curves: Mapping[str, list[Check]]) -> None:
    rows = [
        (
            title,
            check.update,
            *(loss and round(loss, 4) for loss in (check.train_loss, check.dev_loss)),
        )
        for title, checks in curves.items()
        for check in checks
    ]
    context.write_plot(("model", "update", "train_loss", "dev_loss"), rows)
