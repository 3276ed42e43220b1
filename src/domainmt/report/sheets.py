"""Tables, and their forms as Markdown, CSV and LaTeX. Users' text stays text in each."""

import csv
import io
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from domainmt.evaluation.significance import Estimate
from domainmt.evaluation.tables import mark

_BREAKS = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")  # and direction overrides
# With : @ and www. left as they are, GitHub would make links.
_MARKDOWN = re.compile(r"[\\`*_\[\]<>|&~$#!:@]|(?<=www)\.", re.IGNORECASE)
# Where a spreadsheet would see a formula. In much of Europe, a cell also begins after a semicolon.
_FORMULA = re.compile(r"""(^|;)(?=[\s"]*[-=+@＝＋－＠])""")
_STACK = r"\begin{tabular}[t]{@{}r@{}}%s\end{tabular}"
_SHRINK_TO_FIT = r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%"
_LATEX = str.maketrans(
    {
        **{sign: f"\\{sign}" for sign in "#$%&_{}"},
        **{sign: f"{{{sign}}}" for sign in "[]*-"},  # after \\, or in pairs, these mean more
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "`": r"\textasciigrave{}",
        '"': r"\textquotedbl{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "†": r"\dag{}",
        "≤": r"$\leq$",
    }
)


@dataclass(frozen=True)
class Number:
    value: float | None
    spec: str = ","  # how people see it; CSV has four decimals

    def __str__(self) -> str:
        return "" if self.value is None else format(self.value, self.spec)


Cell = str | Number | Estimate


@dataclass(frozen=True)
class Sheet:
    caption: str
    header: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    records: "Sheet | None" = None  # for CSV, where a cell can hold only one figure

    @property
    def numeric(self) -> list[bool]:
        columns = range(len(self.header))
        return [any(not isinstance(row[at], str) for row in self.rows) for at in columns]

    def column_groups(self, most: int) -> list[list[int]]:
        """The columns after the first, in as few and as even groups as can be."""
        columns = np.arange(1, len(self.header))
        return [group.tolist() for group in np.array_split(columns, -(-len(columns) // most))]


def interval(estimate: Estimate) -> str:
    return "" if estimate.low is None else f"[{estimate.low:.1f}, {estimate.high:.1f}]"


def as_markdown(sheet: Sheet) -> str:
    def text(cell: Cell) -> str:
        if isinstance(cell, Estimate):
            return f"{cell.score:.2f}{text(mark(cell))} {interval(cell)}".rstrip()
        return _MARKDOWN.sub(r"\\\g<0>", _one_line(cell))

    header, *rows = _texts(sheet, text)
    rule = ["---:" if numeric else "---" for numeric in sheet.numeric]
    lines = [f"| {' | '.join(cells)} |" for cells in (header, rule, *rows)]
    return "\n".join([*lines, "", text(sheet.caption), ""])


def as_csv(sheet: Sheet) -> str:
    """It starts with a byte order mark, without which Excel does not read UTF-8."""

    def value(cell: Cell) -> str | float:
        if isinstance(cell, Number):
            return "" if cell.value is None else round(cell.value, 4)
        return _FORMULA.sub(r"\1'", _one_line(cell))

    stream, sheet = io.StringIO(), sheet.records or sheet
    rows = ([value(cell) for cell in row] for row in (sheet.header, *sheet.rows))
    csv.writer(stream, lineterminator="\n").writerows(rows)
    return "\ufeff" + stream.getvalue()


def as_latex(sheet: Sheet) -> str:
    def text(cell: Cell) -> str:
        if isinstance(cell, Estimate):
            marks = mark(cell) and "$^{" + mark(cell).replace("†", r"\dagger") + "}$"
            spread = interval(cell) and rf"\\{{\scriptsize {interval(cell)}}}"
            return _STACK % f"{cell.score:.2f}{marks}{spread}"
        if isinstance(cell, Number):
            return str(cell).replace("-", "$-$")
        return re.sub(r"(?<=\w){-}(?=\w)", "-", _one_line(cell).translate(_LATEX))

    header, *rows = (" & ".join(cells) + r" \\" for cells in _texts(sheet, text))
    columns = "".join("r" if numeric else "l" for numeric in sheet.numeric)
    lines = [
        r"% Needs \usepackage{booktabs,graphicx} and \usepackage[T1]{fontenc}.",
        *(r"\begin{table}", r"\centering", _SHRINK_TO_FIT, rf"\begin{{tabular}}{{{columns}}}"),
        *(r"\toprule", header, r"\midrule", *rows, r"\bottomrule", r"\end{tabular}}"),
        *(rf"\caption{{{text(sheet.caption)}}}", r"\end{table}", ""),
    ]
    return "\n".join(lines)


FORMATS: dict[str, Callable[[Sheet], str]] = {"md": as_markdown, "csv": as_csv, "tex": as_latex}


def _texts(sheet: Sheet, text: Callable[[Cell], str]) -> list[list[str]]:
    return [[text(cell) for cell in row] for row in (sheet.header, *sheet.rows)]


def _one_line(cell: Cell) -> str:
    return _BREAKS.sub(" ", str(cell))
