"""The robustness experiment: each system's means, and its scores as heat maps."""

from dataclasses import dataclass, replace

from domainmt.evaluation.tables import difference
from domainmt.report.page import Section
from domainmt.report.sheets import Cell, Number, Sheet
from domainmt.studies.robustness.results import Results, Table

_METRICS = {"bleu": "BLEU", "chrf": "chrF", "copy": "Copy rate"}
_SHADES = 5  # in page.css


@dataclass(frozen=True)
class Shade:
    """A cell of a heat map, from 0 to 5."""

    text: str
    level: int
    inside: bool  # the model was trained on this domain


def robustness_section(results: Results) -> Section:
    sheets: dict[str, Sheet] = {}
    maps = {}
    if grid := results.grid:
        sheets["robustness"] = _summary(results, grid)
        sheets |= {f"robustness-{name}": _grid(results, grid, name) for name in grid.scores}
        maps = {title: _heat_maps(grid, metric) for metric, title in _METRICS.items()}
    if results.left_out:
        sheets["robustness-leave-one-out"] = _left_out(results, results.left_out)
    if results.chosen:
        rows = [[name, *(own[name] for own in results.chosen.values())] for name in results.domains]
        caption = "The setting that each system chose for a domain, on the other domains' dev text."
        sheets["robustness-chosen"] = Sheet(caption, ["Scored domain", *results.chosen], rows)
    if results.analyses:
        sheets["robustness-analyses"] = _analyses(results)
    values = {"domains": results.domains, "maps": maps, "lines": sum(results.lines)}
    return Section("robustness", "Robustness", values, sheets)


def _summary(results: Results, grid: Table) -> Sheet:
    header = ["System", "In domain", "Out of domain", "Gain", "p", "Mean", "Kept, %"]
    header += ["chrF, in", "chrF, out", "Copied, in", "Copied, out"]
    rows: list[list[Cell]] = []
    for system, scores in grid.scores.items():
        inside, outside, mean = (scores["bleu"].means[key] for key in ("inside", "outside", "all"))
        kept = grid.kept(system)
        rows.append(
            [
                *(system, inside, outside),
                *(Number(outside.gain, "+.2f"), Number(outside.p_value, ".3f"), mean),
                Number(kept and 100 * kept, ".0f"),
                *(
                    Number(scores[metric].means[key].score, ".1f")
                    for metric in ("chrf", "copy")
                    for key in ("inside", "outside")
                ),
            ]
        )
    steps = "".join(f"; {name} {difference(step)}" for name, step in grid.steps.items())
    copied = sum(results.reference_copy) / len(results.domains)
    caption = (
        f"Mean BLEU with 95% intervals. Gain and p are out of domain, against {grid.rival}{steps}. "
        "Kept is the share of ft's in-domain gain on the backbone. Copied is the percent of output "
        f"words that are in the source; the references have {copied:.1f}."
    )
    return _with_records(Sheet(caption, header, rows))


def _grid(results: Results, grid: Table, system: str) -> Sheet:
    scores = grid.scores[system]["bleu"]
    rows: list[list[Cell]] = [
        [name, *cells, outside]
        for name, cells, outside in zip(results.domains, scores.cells, scores.outside, strict=True)
    ]
    caption = f"BLEU of {system}, with a column for each test domain. {_marks(grid)}"
    return _with_records(Sheet(caption, ["Trained on", *results.domains, "Out of domain"], rows))


def _left_out(results: Results, table: Table) -> Sheet:
    rows: list[list[Cell]] = [
        [system, *scores["bleu"].cells[0], scores["bleu"].means["outside"]]
        for system, scores in table.scores.items()
    ]
    caption = f"BLEU on each domain, after training on all the others. {_marks(table)}"
    return _with_records(Sheet(caption, ["System", *results.domains, "Mean"], rows))


def _analyses(results: Results) -> Sheet:
    scores = results.grid.scores if results.grid else {}

    def gain(system: str, base: str, column: int) -> Number:
        if not {system, base} <= scores.keys():
            return Number(None)
        both = zip(scores[system]["bleu"].cells, scores[base]["bleu"].cells, strict=True)
        gains = [own[column].score - other[column].score for own, other in both]
        return Number((sum(gains) - gains[column]) / (len(gains) - 1), "+.2f")

    rows: list[list[Cell]] = [
        [
            name,
            *(Number(share, ".2f") for share in found.overlap),
            gain("pt-ft", "ft", n),
            Number(found.wcd, ".3f"),
            gain("topic", "pt-ft", n),
            " ".join(found.keywords),
        ]
        for n, (name, found) in enumerate(zip(results.domains, results.analyses, strict=True))
    ]
    header = ["Domain", *(f"{n}-grams" for n in range(1, 5)), "Denoising", "WCD", "Fusion"]
    caption = (
        "The percent of the monolingual text's n-grams that a domain has, and how far apart its "
        "keywords lie among the topic vectors. Beside each is the BLEU that a step gains on the "
        "domain, for models that were trained on another."
    )
    return Sheet(caption, [*header, "Keywords"], rows)


def _marks(table: Table) -> str:
    return f"* is better and † worse than {table.rival} at p ≤ 0.05, doubled at 0.01, after Holm."


def _with_records(sheet: Sheet) -> Sheet:
    """CSV gets the scores without their intervals."""
    rows = [
        [cell if isinstance(cell, str | Number) else Number(cell.score) for cell in row]
        for row in sheet.rows
    ]
    return replace(sheet, records=replace(sheet, rows=rows))


def _heat_maps(grid: Table, metric: str) -> dict[str, list[list[Shade]]]:
    """Domains differ more than systems do, so a shade is relative to the column, in all maps."""
    cells = {
        system: [[cell.score for cell in row] for row in scores[metric].cells]
        for system, scores in grid.scores.items()
    }
    columns = list(zip(*(row for rows in cells.values() for row in rows), strict=True))
    ranks = [sorted(column) for column in columns]

    def shade(score: float, row: int, column: int) -> Shade:
        below = ranks[column].index(score) / len(ranks[column])
        return Shade(f"{score:.1f}", int(below * (_SHADES + 1)), row == column)

    return {
        system: [[shade(score, r, c) for c, score in enumerate(row)] for r, row in enumerate(rows)]
        for system, rows in cells.items()
    }
