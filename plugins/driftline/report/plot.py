"""A chart as SVG paths in a 100 by 100 box, which the page stretches to any size while its text stays legible."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from typing import Self

from driftline.report.axes import Axis

Point = tuple[float, float | None]


@dataclass(frozen=True)
class Mark:
    style: str  # CSS classes: a shape, then a colour
    path: str
    label: str  # its entry in the legend, if any


@dataclass
class Plot:
    title: str
    x: Axis
    y: Axis
    note: str = ""
    marks: list[Mark] = field(default_factory=list)

    def line(self, points: Iterable[Point], style: str, label: str = "") -> Self:
        """A line that breaks where a value is unknown."""
        runs = (self._places(run) for _, run in groupby(points, key=_known))
        # The closing h0 makes a run of one point show as a dot.
        return self._add(f"line {style}", "".join(f"M{' '.join(run)}h0" for run in runs if run), label)

    def level(self, y: float | None, style: str, label: str) -> Self:
        return self.line([(self.x.low, y), (self.x.high, y)], style, label)

    def dots(self, points: Iterable[Point], style: str, label: str = "") -> Self:
        """Each is a very short stroke. PDF leaves out a square one that has no length at all."""
        return self._add(f"dots {style}", "".join(f"M{place}h.01" for place in self._places(points)), label)

    def rules(self, xs: Iterable[float], style: str, label: str) -> Self:
        return self._add(f"rule {style}", "".join(f"M{self.x.place(x):g} 0V100" for x in xs), label)

    def boxes(self, boxes: Iterable[tuple[float, float, float, float]], style: str, label: str = "") -> Self:
        """Each box is its left, right, bottom and top."""
        outlines = (
            self._places([(left, bottom), (left, top), (right, top), (right, bottom)])
            for left, right, bottom, top in boxes
        )
        return self._add(style, "".join(f"M{' '.join(outline)}z" for outline in outlines if outline), label)

    def band(self, ranges: Sequence[tuple[float, float, float]], style: str, label: str = "") -> Self:
        """The area between a low and a high value at each x."""
        outline = self._places([*((x, low) for x, low, _ in ranges), *((x, high) for x, _, high in ranges[::-1])])
        return self._add(f"band {style}", f"M{' '.join(outline)}z" if outline else "", label)

    def _places(self, points: Iterable[Point]) -> list[str]:
        return [
            f"{self.x.place(x):g},{100 - self.y.place(y):.4g}" for x, y in points if y is not None and _known((x, y))
        ]

    def _add(self, style: str, path: str, label: str) -> Self:
        if path:
            self.marks.append(Mark(style, path, label))
        return self


def _known(point: Point) -> bool:
    return all(value is not None and math.isfinite(value) for value in point)
