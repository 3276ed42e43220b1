"""Tables, and their forms as Markdown, CSV and LaTeX. Users' text stays text in each."""

import csv
import io
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from tabulate import tabulate

from domainmt.evaluation.significance import Estimate
from domainmt.evaluation.tables import interval, mark

_BREAKS = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")  # and direction overrides
# With : @ and www. left as they are, GitHub would make links.
_MARKDOWN = re.compile(r"[\\`*_\[\]<>|&~$#!:@]|(?<=www)\.", re.IGNORECASE)
# Where a spreadsheet would see a formula. In much of Europe, a cell also begins after a semicolon.
_FORMULA = re.compile(r"""(^|;)(?=[\s"]*[-=+@＝＋－＠])""")
_STACK = r"\begin{tabular}[t]{@{}r@{}}%s\end{tabular}"
_LATEX_TABLE = r"""%% Needs \usepackage{booktabs,graphicx} and \usepackage[T1]{fontenc}.
\begin{table}
\centering
\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%%
%s}
\caption{%s}
\end{table}
"""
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


def as_markdown(sheet: Sheet) -> str:
    def text(cell: Cell) -> str:
        if isinstance(cell, Estimate):
            return f"{cell.score:.2f}{text(mark(cell))} {interval(cell)}".rstrip()
        return _MARKDOWN.sub(r"\\\g<0>", _one_line(cell))

    return f"{_tabulate(sheet, text, 'pipe')}\n\n{text(sheet.caption)}\n"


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

    # tabulate's own form for booktabs would escape the marks, and leave [ and * as they are.
    body = _tabulate(sheet, text, "latex_raw")
    for rule in (r"\toprule", r"\midrule", r"\bottomrule"):
        body = body.replace(r"\hline", rule, 1)
    return _LATEX_TABLE % (body, text(sheet.caption))


FORMATS: dict[str, Callable[[Sheet], str]] = {"md": as_markdown, "csv": as_csv, "tex": as_latex}


def _tabulate(sheet: Sheet, text: Callable[[Cell], str], form: str) -> str:
    header, *rows = ([text(cell) for cell in row] for row in (sheet.header, *sheet.rows))
    sides = ["right" if numeric else "left" for numeric in sheet.numeric] if rows else None
    return tabulate(rows, header, form, colalign=sides, disable_numparse=True)


def _one_line(cell: Cell) -> str:
    return _BREAKS.sub(" ", str(cell))
