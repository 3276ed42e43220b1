from dataclasses import replace

import numpy as np
import pytest
from sacrebleu import corpus_bleu

from domainmt.evaluation.significance import Bootstrap
from domainmt.report.page import PAGE, write_report
from domainmt.report.robustness import robustness_section
from domainmt.studies.robustness.results import Analysis, Outputs, Results, copy_rate, score
from tests import tiny

NAMES = {"clinic": "clinic", "shop": "<b>shop", "woods": "woods"}
TESTS = {name: [p for p in tiny.corpus(10) if p.label == label] for label, name in NAMES.items()}


def grid(inside, outside):
    """So many of a cell's 40 lines are right, give or take its row. The rest copy the source."""
    return [
        [
            [
                p.tgt if n < row + (inside if row == c else outside) else p.src
                for n, p in enumerate(own)
            ]
            for c, own in enumerate(TESTS.values())
        ]
        for row in range(3)
    ]


GRIDS = {"backbone": grid(15, 15), "ft": grid(35, 5), "pt-ft": grid(35, 5), "robust": grid(30, 20)}


@pytest.fixture(scope="module")
def results():
    left_out = {name: GRIDS[name][0] for name in ("ft", "robust")}
    outputs = Outputs(GRIDS, left_out, {"robust": dict.fromkeys(TESTS, "adapters")})
    analyses = [Analysis([9.0, 3.0, 1.0, 0.0], None, ["tree"])] * 3
    return replace(score(TESTS, outputs, "de", Bootstrap(200)), analyses=analyses)


def test_cells_and_means_are_sacrebleus(results):
    references = [[pair.tgt for pair in pairs] for pairs in TESTS.values()]
    expected = np.array(
        [
            [corpus_bleu(cell, [own]).score for cell, own in zip(row, references, strict=True)]
            for row in GRIDS["robust"]
        ]
    )
    found, inside = results.grid.scores["robust"]["bleu"], expected.trace() / 3

    assert [[cell.score for cell in row] for row in found.cells] == pytest.approx(expected)
    assert [found.means[key].score for key in ("inside", "outside", "all")] == pytest.approx(
        [inside, (expected.sum() - 3 * inside) / 6, expected.mean()]
    )
    assert found.outside[1].score == pytest.approx(expected[1, [0, 2]].mean())
    left_out = results.left_out.scores["robust"]["bleu"].means
    assert left_out["outside"].score == pytest.approx(expected[0].mean())


def test_a_gain_is_significant_and_the_same_output_is_not(results):
    robust, same = (results.grid.scores[n]["bleu"].means["outside"] for n in ("robust", "pt-ft"))

    assert robust.low < robust.score < robust.high and robust.gain_low > 0
    assert robust.p_value < 0.01 and same.p_value == 1
    assert results.grid.steps["ft on backbone"].gain < 0
    assert results.grid.kept("robust") == pytest.approx(0.75, abs=0.05)


def test_the_copy_rate_counts_words_of_the_lines_own_source():
    sources, outputs = ["Open Excel, now!", "Take 5 mg."], ["Excel öffnen, jetzt!", "5 MG Excel"]
    assert copy_rate(sources, outputs) == pytest.approx(100 * 2 / 6)
    assert copy_rate(["Yes."], [""]) == 0


def test_stored_results_become_heat_maps_and_tables(results, tmp_path):
    results.save(tmp_path / "results.json")
    loaded = Results.load(tmp_path / "results.json")
    section = robustness_section(loaded)
    write_report(tmp_path / "report", "title", [], [section])
    page = (tmp_path / "report" / PAGE).read_text(encoding="utf-8")

    assert loaded == results
    assert page.count('<figure class="heat">') == 3 * len(GRIDS) and "<b>shop" not in page
    analysed = [str(cell) for cell in section.sheets["robustness-analyses"].rows[0]]
    assert analysed == ["clinic", "9.00", "3.00", "1.00", "0.00", "+0.00", "", "", "tree"]
    shades = section.values["maps"]["BLEU"]["ft"]
    assert (shades[0][0].level, shades[1][0].level) == (5, 0)
    table = (tmp_path / "report" / "tables" / "robustness-ft.csv").read_text(encoding="utf-8-sig")
    first = float(table.splitlines()[1].split(",")[1])
    assert first == pytest.approx(results.grid.scores["ft"]["bleu"].cells[0][0].score, abs=1e-3)
