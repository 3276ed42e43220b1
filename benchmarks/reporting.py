"""The table that every benchmark prints."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass


@dataclass(frozen=True)
class Figure:
    """A measured value, higher being better where there is a target."""

    name: str
    value: float
    target: float | None = None


def report(figures: Sequence[Figure], as_json: bool) -> None:
    if as_json:
        print(json.dumps([asdict(figure) for figure in figures], indent=2))
        return
    width = max(len(figure.name) for figure in figures)
    print(f"{'':{width}}  {'value':>10}  {'target':>8}")
    for figure in figures:
        row = f"{figure.name:{width}}  {figure.value:10.2f}"
        if figure.target is not None:
            row += f"  {figure.target:8.2f}  {'met' if figure.value >= figure.target else 'MISSED'}"
        print(row)
