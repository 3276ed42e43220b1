"""The geometry of the figures. templates/parts.html draws them."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from domainmt.evaluation.significance import Estimate

COLOURS = 7  # in page.css
_MAX_VERTICES = 100


@dataclass(frozen=True)
class Axis:
    low: float
    high: float
    step: float

    @classmethod
    def around(cls, values: Iterable[float], whole: bool = False) -> "Axis":
        """From one round number to another, in five steps or fewer."""
        known = list(values) or [0]
        low, high = min(known), max(known)
        rough = (high - low if high - low > 1e-9 else abs(high) or 1) / 4
        unit = 10 ** math.floor(math.log10(rough))
        step = max(next(n * unit for n in (1, 2, 5, 10) if n * unit >= rough), int(whole))
        first = math.floor(low / step + 1e-9)
        return cls(first * step, max(math.ceil(high / step - 1e-9), first + 1) * step, step)

    def at(self, value: float) -> float:
        """From 0 to 1 along the axis."""
        return (value - self.low) / (self.high - self.low)

    @property
    def ticks(self) -> list[tuple[float, str]]:
        """Each one's place and text."""
        count = round((self.high - self.low) / self.step)
        decimals = max(0, -math.floor(math.log10(self.step)))
        values = (self.low + n * self.step for n in range(count + 1))
        return [(self.at(v), f"{v:z,.{decimals}f}".replace("-", "−")) for v in values]


@dataclass(frozen=True)
class Line:
    name: str
    style: int  # a colour, and past COLOURS a dash
    points: Sequence[tuple[float, float]]


@dataclass(frozen=True)
class Chart:
    title: str
    x_name: str
    y_name: str
    x: Axis
    y: Axis
    lines: Sequence[Line]


def line_chart(
    title: str, x_name: str, y_name: str, lines: Iterable[Line], y: Axis | None = None
) -> Chart | None:
    """None if no line has a finite point. The x values are whole numbers."""
    kept = [thinned for line in lines if (thinned := _thin(line)).points]
    if not kept:
        return None
    xs, ys = zip(*(point for line in kept for point in line.points), strict=True)
    x = Axis(min(xs), max(xs), 1) if 0 < max(xs) - min(xs) < 13 else Axis.around(xs, whole=True)
    return Chart(title, x_name, y_name, x, y or Axis.around(ys), kept)


def gain_axis(estimates: Iterable[Estimate]) -> Axis:
    """An axis that holds zero, the gains and their intervals."""
    ends = [
        end or 0 for found in estimates for end in (found.gain, found.gain_low, found.gain_high)
    ]
    reach = max(map(abs, ends), default=0) or 1
    return Axis.around([*ends, -reach / 4, reach / 4])


def fit(points: np.ndarray, width: int, height: int) -> np.ndarray:
    """Whole coordinates that fill a box, but for a margin."""
    points = np.nan_to_num(points.astype(np.float64))
    low, span = points.min(0), np.ptp(points, axis=0)
    shares = np.where(span > 0, (points - low) / np.where(span > 0, span, 1), 0.5)
    return np.rint((0.04 + 0.92 * shares) * (width, height)).astype(int)


def _thin(line: Line) -> Line:
    points = [point for point in line.points if math.isfinite(point[1])]
    if len(points) > _MAX_VERTICES:
        points = [points[n] for n in np.linspace(0, len(points) - 1, _MAX_VERTICES).astype(int)]
    return Line(line.name, line.style, points)
