"""Fetch the pretrained model, so that DVC versions the very weights that were used."""

from domainmt.models.backbone import Backbone
from domainmt.stages.context import Context, Metrics
from domainmt.stages.layout import BACKBONE


def run(context: Context) -> Metrics:
    languages, pretrained = context.params.languages, context.params.backbone
    backbone = Backbone(pretrained.name, languages.src, languages.tgt, pretrained.prefix)
    model = backbone.load_model()
    backbone.save(model, BACKBONE)
    return {"parameters": model.num_parameters()}
