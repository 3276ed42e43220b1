"""Fine-tune the backbone on all domains together: the system `concat`."""

from domainmt.models.adapters import Tuning
from domainmt.models.backbone import Backbone
from domainmt.stages.context import Context, Metrics
from domainmt.stages.finetuning import load_examples, summarise, train_logged, write_curves
from domainmt.stages.layout import BACKBONE, BASELINE, FIRST_EPOCH
from domainmt.training.budget import total_updates


def run(context: Context) -> Metrics:
    backbone, recipe = Backbone.open(BACKBONE), context.params.baseline
    examples, dev = load_examples(backbone)
    updates = total_updates(examples, recipe)
    first_epoch = context.scratch / "first-epoch"  # DVC deletes outputs before a run resumes

    def keep(tuning: Tuning) -> None:
        tuning.save(first_epoch)

    trained = train_logged(context, "baseline", backbone, examples, dev, recipe, updates, keep)
    Tuning.load(first_epoch).save(FIRST_EPOCH)
    backbone.save(trained.tuning.apply(backbone.load_model()), BASELINE)
    write_curves(context, {"baseline": trained.checks})
    return summarise(trained, examples)
