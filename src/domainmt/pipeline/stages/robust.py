"""Fine-tune a denoised backbone on all of train: the model for text that fits no cluster."""

from pathlib import Path

from domainmt.models.adapters import apply_blend
from domainmt.models.backbone import Backbone
from domainmt.models.shortlist import Shortlist
from domainmt.pipeline.context import Context, Metrics
from domainmt.pipeline.finetuning import load_examples, summarise, train_logged, write_curves
from domainmt.pipeline.paths import DENOISED, ROBUST
from domainmt.training.budget import total_updates
from domainmt.training.examples import Examples
from domainmt.training.loop import Trained

_SHORTLIST_PAIRS = 100_000


def run(context: Context) -> Metrics:
    examples, dev = load_examples(Backbone.open(DENOISED / context.system), context.scratch)
    trained = _fine_tune(context, "robust", examples, dev, ROBUST)
    write_curves(context, {"robust": trained.checks})
    return summarise(trained, examples)


def train_robust(
    context: Context, title: str, examples: Examples, dev: Examples, folder: Path
) -> Backbone:
    """The model that this stage would make of other examples."""
    _fine_tune(context, title, examples, dev, folder)
    return Backbone.open(folder)


def _fine_tune(
    context: Context, title: str, examples: Examples, dev: Examples, folder: Path
) -> Trained:
    recipe = context.params.robust
    start, updates = Backbone.open(DENOISED / recipe.models[0]), total_updates(examples, recipe)
    trained = train_logged(context, title, start, examples, dev, recipe, updates)
    model = apply_blend(start.load_model(), [(trained.tuning, recipe.share)])
    start.save(model, folder)
    if shortlist := Shortlist.fit(model, start.codec, examples.at_most(_SHORTLIST_PAIRS).pairs()):
        shortlist.save(folder)
    return trained
