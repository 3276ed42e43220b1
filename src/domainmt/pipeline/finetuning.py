"""What the stages that train have in common."""

import logging
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path

from domainmt.compute.local import Cost
from domainmt.compute.tasks import has_several_workers, stays_here
from domainmt.corpus.table import count_rows, read_table
from domainmt.engines.choice import is_native
from domainmt.errors import InputError
from domainmt.models.backbone import Backbone, Tuned
from domainmt.models.shortlist import Shortlist
from domainmt.models.tuning import Tuning
from domainmt.pipeline.context import Context
from domainmt.pipeline.paths import DENOISED, part_table
from domainmt.pipeline.training_jobs import Saved, TrainingJob, following
from domainmt.training.budget import total_updates
from domainmt.training.checkpoint import Check
from domainmt.training.examples import Examples
from domainmt.training.learners import trains_natively
from domainmt.training.loop import Trained
from domainmt.training.recipe import Recipe

log = logging.getLogger(__name__)

# For guessing whether workers will pay.
_CORE_FLOPS, _NATIVE_CORE_FLOPS = 6e10, 3e11
_UPDATE_SECONDS = 0.02  # that even the smallest model takes
_PROCESS_BYTES = 2**30

_SHORTLIST_PAIRS = 100_000


def load_examples(backbone: Backbone, scratch: Path | None = None) -> tuple[Examples, Examples]:
    """Train and dev. With a `scratch` folder, train is memory-mapped, and tokenised only once."""
    table = part_table("train")
    examples = Examples.encode(read_table(table), backbone.codec, scratch and scratch / "examples")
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
    """Train resumably, data-parallel if there are several workers. Curves go to MLflow."""
    compute, scratch = context.params.compute, context.scratch
    job = TrainingJob(title, backbone, examples, dev, recipe, updates, scratch, on_first_epoch)
    if not has_several_workers(compute):
        return job.run_here(partial(log_check, context, title))
    from domainmt.compute.distributed import run_together

    with following([job], partial(log_check, context)):
        run_together(_light(job).run_away, compute, scratch)
    saved = job.saved()
    return Trained(Tuning.load(saved.folder), saved.best, saved.checks)


def train_each(context: Context, jobs: Sequence[TrainingJob]) -> list[Saved]:
    """Train several models, each in one process, and side by side where that is faster."""
    longest_first = sorted(jobs, key=lambda job: -job.updates)
    cost = _cost(longest_first) if jobs else None
    if stays_here(len(jobs), context.params.compute, cost):
        for job in jobs:
            job.save(job.run_here(partial(log_check, context, job.title)))
    else:
        with following(jobs, partial(log_check, context)):
            list(context.spread(TrainingJob.run_away, list(map(_light, longest_first)), cost))
    return [job.saved() for job in jobs]


def train_robust(
    context: Context, title: str, examples: Examples, dev: Examples, folder: Path
) -> Trained:
    """Fine-tune the denoised backbone that `robust` names, and save it in `folder`."""
    recipe = context.params.robust
    start, updates = Backbone.open(DENOISED / recipe.models[0]), total_updates(examples, recipe)
    trained = train_logged(context, title, start, examples, dev, recipe, updates)
    save_with_shortlist(Tuned(start, [(trained.tuning, recipe.share)]), examples, folder)
    return trained


def save_with_shortlist(tuned: Tuned, examples: Examples, folder: Path) -> int:
    """Gives the number of tokens on the shortlist, or 0 where one is of no use."""
    backbone, pairs = tuned.backbone, examples.at_most(_SHORTLIST_PAIRS).pairs()
    if is_native(backbone) and not backbone.fused_sides:  # which needs no torch
        from domainmt.engines.native.sharing import tables

        tuned.save_as_stored(folder)
        [embeddings] = tables(tuned.weights(), "output")
    else:
        backbone.save(model := tuned.load_model(), folder)
        embeddings = model.get_output_embeddings().weight.numpy(force=True)
    shortlist = Shortlist.fit(embeddings, backbone.codec, pairs)
    if shortlist:
        shortlist.save(folder)
    return len(shortlist.tokens) if shortlist else 0


def _light(job: TrainingJob) -> TrainingJob:
    """Without the tokenizer that its backbone has loaded, which a worker can load for itself."""
    return replace(job, backbone=replace(job.backbone))


def _cost(jobs: Sequence[TrainingJob]) -> Cost:
    recipe, folder = jobs[0].recipe, Path(jobs[0].backbone.location)
    size = sum(file.stat().st_size for file in folder.glob("*.safetensors"))
    # A token costs about as many operations as the weights have bytes.
    rate = _NATIVE_CORE_FLOPS if trains_natively(jobs[0].backbone, recipe) else _CORE_FLOPS
    update = _UPDATE_SECONDS + size * recipe.batch_tokens * recipe.accumulate / rate
    copies = 3 if recipe.method == "lora" else 7  # with gradients, Adam's state and the best so far
    return Cost([update * job.updates for job in jobs], _PROCESS_BYTES + copies * size)


def log_check(context: Context, title: str, check: Check) -> None:
    figures = asdict(check)
    context.run.log_curve(title, figures.pop("update"), figures)


def summarise(trained: Trained | Saved, examples: Examples) -> dict[str, float]:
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
