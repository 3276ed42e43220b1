"""Fetch or make the model to start from, so that DVC versions the very weights that were used."""

from domainmt.corpus.table import read_table
from domainmt.models.architecture import SCRATCH
from domainmt.models.backbone import Backbone
from domainmt.models.scratch import create_backbone
from domainmt.pipeline.context import Context, Metrics
from domainmt.pipeline.paths import BACKBONE, ROBUST_NOTE, part_table
from domainmt.storage import write_text


def run(context: Context) -> Metrics:
    params = context.params
    src, tgt = params.languages.src, params.languages.tgt
    if params.backbone.name == SCRATCH:
        pairs = read_table(part_table("train"))
        model = create_backbone(pairs, src, tgt, params.scratch, BACKBONE).load_model()
    else:
        backbone = Backbone(params.backbone.name, src, tgt, params.backbone.prefix)
        model = backbone.load_model()
        backbone.save(model, BACKBONE)
    write_text(ROBUST_NOTE, "With robust.models set in params.yaml, model/ is the robust model.\n")
    return {"parameters": model.num_parameters()}
