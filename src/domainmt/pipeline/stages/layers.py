"""The layer study. While it is switched off, this stage starts without torch."""

from collections.abc import Iterator

import numpy as np

from domainmt.domains.units import Side
from domainmt.pipeline.context import Context, Metrics
from domainmt.pipeline.params import Params
from domainmt.pipeline.paths import BACKBONE, BASELINE, FIRST_EPOCH, LAYERS, part_table
from domainmt.progress import progress
from domainmt.studies.layers.results import Layer, LayerStudy
from domainmt.studies.layers.settings import Model
from domainmt.studies.layers.study import Sample, draw_sample, examine


def run(context: Context) -> Metrics:
    params, study = context.params, LayerStudy([], np.empty(0, np.int32), [])
    if models := dict.fromkeys(params.layers.models):
        sample = draw_sample(part_table("train"), part_table("test"), params.layers)
        found = (layer for model in models for layer in _examine(model, sample, params))
        layers = list(progress("studying", "layers", found))
        study = LayerStudy(sample.labels, sample.point_labels, layers)
    study.save(LAYERS)

    columns = ("train_purity", "test_purity", "silhouette")
    rows, metrics = [], {}
    for layer in study.layers:
        purities = (value and round(value, 2) for value in layer.purity.values())
        figures = dict(zip(columns, (*purities, layer.silhouette), strict=True))
        name = f"{layer.model}-{layer.side}-{layer.number:02}"
        rows.append((name, *figures.values()))
        metrics[name] = {key: value for key, value in figures.items() if value is not None}
    context.write_plot(("layer", *columns), rows)
    return metrics


def _examine(name: Model, sample: Sample, params: Params) -> Iterator[Layer]:
    from domainmt.domains.embedding import weigh_tokens
    from domainmt.domains.outside import OutsideEncoder
    from domainmt.domains.torch_means import embed_every_layer
    from domainmt.models.backbone import Backbone
    from domainmt.models.tuning import Tuning

    source = (
        OutsideEncoder(params.outside.name)
        if name == "outside"
        else Backbone.open(BASELINE if name == "baseline" else BACKBONE)
    )
    model = source.load_model()
    if name == "first-epoch":
        Tuning.load(FIRST_EPOCH).apply(model)
    texts = {part: [pair.src for pair in pairs] for part, pairs in sample.pairs.items()}
    weights = weigh_tokens(source.codec, texts["train"]) if params.layers.method == "best" else None
    sides: list[Side] = ["encoder"] if name == "outside" else ["encoder", "decoder"]
    for side in sides:
        vectors = {
            part: embed_every_layer(model, source.codec, side, own, weights)
            for part, own in texts.items()
        }
        yield from examine(name, side, vectors, sample, params.layers)
