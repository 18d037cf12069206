"""A `Document` as one HTML page that opens offline."""

import base64
import functools
import math
from collections.abc import Iterable
from dataclasses import dataclass

import jinja2

from evenhand.report.document import Document, IntervalChart, ScatterChart
from evenhand.report.visible import visible


@dataclass(frozen=True)
class Axis:
    """A range that ends on round numbers."""

    ticks: list[float]

    @classmethod
    def covering(cls, values: Iterable[float]) -> "Axis":
        ends = list(values) or [0.0]
        low, high = min(ends), max(ends)
        rough = (high - low or abs(high) or 1) / 4
        unit = 10 ** math.floor(math.log10(rough))
        step = next(unit * times for times in (1, 2, 5, 10, 20) if unit * times >= rough)
        first = math.floor(low / step)
        last = max(math.ceil(high / step), first + 1)
        return cls([round(at * step, 12) for at in range(first, last + 1)])

    def at(self, value: float) -> float:
        """How far along the axis a value lies, in percent."""
        return round(100 * (value - self.ticks[0]) / (self.ticks[-1] - self.ticks[0]), 2)


def _interval_axis(chart: IntervalChart) -> Axis:
    values = [chart.reference[1]] if chart.reference else []
    for _, number in chart.rows:
        if number.value is not None:
            values += [number.value, *(number.interval or ())]
    return Axis.covering(values)


def _scatter_axes(chart: ScatterChart) -> tuple[Axis, Axis]:
    return Axis.covering(p.x for p in chart.points), Axis.covering(p.y for p in chart.points)


@functools.cache
def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("evenhand.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        kind=lambda value: type(value).__name__,
        base64=lambda data: base64.b64encode(data).decode(),
        interval_axis=_interval_axis,
        scatter_axes=_scatter_axes,
    )
    return environment.get_template("page.html")


def render_html(document: Document) -> str:
    return visible(_template().render(document=document))
