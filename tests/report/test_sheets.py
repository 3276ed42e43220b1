import csv
import html
import io
import re

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from domainmt.evaluation.significance import Estimate
from domainmt.report.sheets import Number, Sheet, as_csv, as_latex, as_markdown

SIGNS = st.text(r"""ab1 \`*_{}[]()<>|&~$#!%^:@=+-;,"'/""" + "\n\t\r", min_size=1, max_size=20)


def holding(text):
    return Sheet("Caption", ["Name", "Score"], [[text, Number(-1.5, "+.2f")]])


@given(SIGNS)
@example("<img src=x> [a](b) **c** &amp; https://example.org | d")
def test_markdown_shows_any_text_as_it_is(text):
    parser = pytest.importorskip("markdown_it").MarkdownIt().enable(["table", "strikethrough"])
    cells = re.findall("<td.*?>(.*)</td>", parser.render(as_markdown(holding(text))))

    assert "<" not in cells[0]
    assert [html.unescape(cell).split() for cell in cells] == [text.split(), ["-1.50"]]


@given(SIGNS)
@example("=1+1")
@example(' "@SUM(a)')
@example("a;-b")
def test_no_text_in_csv_is_a_formula_and_numbers_stay_numbers(text):
    written = as_csv(holding(text)).removeprefix("\ufeff")
    _, (name, score) = csv.reader(io.StringIO(written))
    after_semicolons = written.split(";")[1:]

    assert not any(re.match(r'[\s"]*[-=+@]', cell) for cell in (name, *after_semicolons))
    assert name.replace("'", "").split() == text.replace("'", "").split()
    assert float(score) == -1.5


@given(SIGNS)
@example(r"\input{secret} 100% ^^5c")
def test_no_text_in_latex_is_a_command(text):
    row = re.search(r"\\midrule\n(.*)\n\\bottomrule", as_latex(holding(text)))[1]
    escapes = r"\\[#$%&_{}]|\\text(backslash|ascii[a-z]+|quotedbl|less|greater|bar)\{\}|\{[][*-]\}"

    assert re.fullmatch(r"[\w ()!:@=+;,'/-]*& +\$-\$1\.50 \\\\", re.sub(escapes, "", row))


def test_a_score_carries_its_interval_and_its_mark():
    worse = Estimate(20.123, 19.0, 21.26, gain=-1.0, p_value=0.004)
    better = Estimate(22.0, 21.0, 23.0, gain=1.0, p_value=0.04)
    sheet = Sheet("Scores", ["System", "A", "B"], [["concat-cont", worse, better]])

    assert r"| concat-cont | 20.12†† [19.0, 21.3] | 22.00\* [21.0, 23.0] |" in as_markdown(sheet)
    assert r"20.12$^{\dagger\dagger}$\\{\scriptsize [19.0, 21.3]}" in as_latex(sheet)
