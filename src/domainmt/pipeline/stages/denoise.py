"""Continue the backbone's denoising pretraining on monolingual text: `plain`, or `fused`."""

from functools import partial

from domainmt.models.backbone import Backbone
from domainmt.pipeline.context import Context, Metrics
from domainmt.pipeline.finetuning import train_logged, write_curves
from domainmt.pipeline.monolingual import monolingual_documents
from domainmt.pipeline.paths import BACKBONE, DENOISED, TOPICS
from domainmt.topics.model import TopicModel
from domainmt.topics.pretraining import fuse, pretrain


def run(context: Context) -> Metrics:
    params, kind, backbone = context.params, context.system, Backbone.open(BACKBONE)
    if kind == "fused":
        topics, untrained = TopicModel.load(TOPICS), context.scratch / "untrained"
        backbone = fuse(backbone, topics, params.denoise.fuse_decoder, untrained)
    documents = monolingual_documents(params)
    fit = partial(train_logged, context, kind)
    checks = pretrain(backbone, documents, params.denoise, DENOISED / kind, fit)

    write_curves(context, {kind: checks})
    metrics: dict[str, float] = {"updates": checks[-1].update if checks else 0}
    if losses := [round(check.dev_loss, 4) for check in checks if check.dev_loss is not None]:
        metrics |= {"first_dev_loss": losses[0], "dev_loss": min(losses)}
    return metrics
