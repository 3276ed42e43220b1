"""The figures of the layer study."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from domainmt.report.charts import COLOURS, Axis, Chart, Line, fit, line_chart
from domainmt.report.contingency import contingency
from domainmt.report.page import Section
from domainmt.report.rows import draw
from domainmt.report.sheets import Cell, Number, Sheet
from domainmt.studies.layers.results import Layer, LayerStudy

_POINTS = 500  # in each small plot
_STYLES = {"baseline": 0, "first-epoch": 1, "backbone": 2, "outside": 3}
_PROJECTIONS = {"pca": "PCA", "tsne": "t-SNE"}


@dataclass(frozen=True)
class Plot:
    layer: Layer
    figure: float | None  # test purity, or silhouette
    dots: list[tuple[int, str]]  # a colour, or -1 for grey, and the SVG path of its points


def layers_section(study: LayerStudy, routing_layer: int) -> Section | None:
    if not study.layers:
        return None
    labelled = all(layer.purity["test"] is not None for layer in study.layers)
    names = sorted({layer.model for layer in study.layers}, key=_STYLES.__getitem__)
    models = {name: [layer for layer in study.layers if layer.model == name] for name in names}
    points = draw(len(study.point_labels), _POINTS)
    legend, colours = _colours(study, points)

    def plot(layer: Layer, projection: str) -> Plot:
        own = colours if labelled else layer.clusters[points] % COLOURS
        dots = _dots(getattr(layer, projection)[points], own)
        return Plot(layer, _figure(layer, labelled), dots)

    grids = {
        name: {title: [plot(layer, key) for layer in own] for key, title in _PROJECTIONS.items()}
        for name, own in models.items()
    }
    sheets = {"layers": _sheet(study.layers)}
    for name, own in models.items() if labelled else ():
        best = max(own, key=lambda layer: layer.purity["train"] or 0)
        for part, counts in best.counts.items():
            title = f"{name}, {best.side} layer {best.number}, {part}"
            sheets[f"layers-{name}-{part}"] = contingency(title, study.labels, np.array(counts))
    values = {
        "labelled": labelled,
        "charts": _charts(models, labelled),
        "grids": grids,
        "legend": legend if labelled else [],
        "points": len(points),
        "routing_layer": routing_layer,
    }
    return Section("layers", "Layers", values, sheets)


def _figure(layer: Layer, labelled: bool) -> float | None:
    return layer.purity["test"] if labelled else layer.silhouette


def _charts(models: dict[str, list[Layer]], labelled: bool) -> list[Chart]:
    sides: dict[str, list[Line]] = {"encoder": [], "decoder": []}
    for side, lines in sides.items():
        for name, layers in models.items():
            figures = [
                (each.number, _figure(each, labelled)) for each in layers if each.side == side
            ]
            lines.append(Line(name, _STYLES[name], [(n, y) for n, y in figures if y is not None]))
    axis = Axis.around(y for lines in sides.values() for line in lines for _, y in line.points)
    y_name = "test purity, %" if labelled else "silhouette"
    charts = (line_chart(side.title(), "layer", y_name, own, axis) for side, own in sides.items())
    return [chart for chart in charts if chart]


def _colours(study: LayerStudy, points: np.ndarray) -> tuple[list[tuple[int, str]], np.ndarray]:
    """The legend, and each point's colour. Only the commonest labels have one."""
    codes = study.point_labels[points]
    sizes = np.bincount(codes[codes >= 0], minlength=len(study.labels))
    shown = sorted(n for n in np.argsort(-sizes, kind="stable")[:COLOURS].tolist() if sizes[n])
    colours = np.array([shown.index(code) if code in shown else -1 for code in codes.tolist()])
    legend = [(colour, study.labels[n]) for colour, n in enumerate(shown)]
    return legend + [(-1, "other")] * bool((colours < 0).any()), colours


def _dots(points: np.ndarray, colours: np.ndarray) -> list[tuple[int, str]]:
    """In two rounds, so that the last colour does not hide all the others."""
    places, dots = fit(points, 100, 100), []
    for half in (slice(0, None, 2), slice(1, None, 2)):
        for colour in np.unique(colours[half]).tolist():
            own = places[half][colours[half] == colour].tolist()
            dots.append((colour, "".join(f"M{x} {y}h0" for x, y in own)))
    return dots


def _sheet(layers: Sequence[Layer]) -> Sheet:
    header = ("Model", "Side", "Layer", "Train purity", "Test purity", "Silhouette")
    rows: list[list[Cell]] = [
        [
            *(layer.model, layer.side, Number(layer.number)),
            *(Number(layer.purity[part], ".1f") for part in ("train", "test")),
            Number(layer.silhouette, ".3f"),
        ]
        for layer in layers
    ]
    return Sheet("How each layer's sentence vectors cluster.", header, rows)
