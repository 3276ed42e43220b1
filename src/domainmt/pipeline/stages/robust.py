"""Fine-tune a denoised backbone on all of train: the model for text that fits no cluster."""

from domainmt.models.backbone import Backbone
from domainmt.pipeline.context import Context, Metrics
from domainmt.pipeline.finetuning import load_examples, summarise, train_robust, write_curves
from domainmt.pipeline.paths import DENOISED, ROBUST


def run(context: Context) -> Metrics:
    examples, dev = load_examples(Backbone.open(DENOISED / context.system), context.scratch)
    trained = train_robust(context, "robust", examples, dev, ROBUST)
    write_curves(context, {"robust": trained.checks})
    return summarise(trained, examples)
