"""Train the backbone on all domains together: the system `concat`."""

from functools import partial

from domainmt.models.backbone import Backbone, Tuned
from domainmt.models.tuning import Tuning
from domainmt.pipeline.context import Context, Metrics
from domainmt.pipeline.finetuning import (
    load_examples,
    log_check,
    save_with_shortlist,
    summarise,
    train_logged,
    write_curves,
)
from domainmt.pipeline.paths import BACKBONE, BASELINE, FIRST_EPOCH
from domainmt.training.budget import total_updates


def run(context: Context) -> Metrics:
    backbone, recipe = Backbone.open(BACKBONE), context.params.baseline
    examples, dev = load_examples(backbone, context.scratch)
    task = backbone, examples, dev, recipe, total_updates(examples, recipe)
    first_epoch = context.scratch / "first-epoch"  # DVC deletes outputs before a run resumes
    keep = partial(Tuning.save, folder=first_epoch)
    if recipe.trainer == "fairseq":
        from domainmt.training.fairseq_trainer import train_with_fairseq

        folder, on_check = context.scratch / "fairseq", partial(log_check, context, "baseline")
        trained = train_with_fairseq(*task, folder, on_check=on_check, on_first_epoch=keep)
    else:
        trained = train_logged(context, "baseline", *task, on_first_epoch=keep)
    Tuning.load(first_epoch).save(FIRST_EPOCH)
    shortlist = save_with_shortlist(Tuned(backbone, [(trained.tuning, 1)]), examples, BASELINE)
    write_curves(context, {"baseline": trained.checks})
    return {**summarise(trained, examples), "shortlist": shortlist}
