"""Line charts and timelines as inline SVG, which share one time axis. Times are in seconds."""

import math
from collections.abc import Iterator, Sequence
from html import escape
from typing import Any

import numpy as np

from bfm_core.arrays import Array
from bfm_tools.report.event_log import Span

LEFT, WIDTH, TOP, HEIGHT, LANE = 64, 900, 8, 110, 22  # px
BREAK = 1.0  # s without a value, across which no line is drawn
LETTER = 6.5  # px, roughly

Window = tuple[float, float]


def clock(seconds: float, decimals: int = 2) -> str:
    minutes, seconds = divmod(round(max(seconds, 0), decimals), 60)
    return f"{minutes:.0f}:{seconds:0{3 + decimals if decimals else 2}.{decimals}f}"


def line_chart(title: str, curves: dict[str, Array], window: Window, marks: Sequence[float]) -> str:
    """Each curve is rows of a time and a value. `marks` get a red line. Empty if all are."""
    shown = {name: rows for name, all_ in curves.items() if len(rows := _within(all_, window))}
    if not shown:
        return ""
    values = np.concatenate([rows[:, 1] for rows in shown.values()])
    low, high = min(values.min(), 0.0), max(values.max(), 0.1)
    step = round_step((high - low) / 3)
    low, high = step * math.floor(low / step), step * math.ceil(high / step)

    def height(value: Array | float) -> Array:
        return TOP + HEIGHT * (high - np.asarray(value)) / (high - low)

    parts = [
        f'<path class="grid" d="M{LEFT} {height(tick):.0f}h{WIDTH}"/>'
        f'<text x="{LEFT - 6}" y="{height(tick) + 4:.0f}" text-anchor="end">{tick:g}</text>'
        for tick in np.arange(round(low / step), round(high / step) + 1) * step
    ]
    legend = []
    for index, (name, rows) in enumerate(shown.items()):
        path = "".join(f"{pen}{x} {height(value):.1f}" for pen, x, value in _outline(rows, window))
        parts.append(f'<path class="curve c{index}" d="{path}"/>')
        legend.append(f'<span class="key c{index}">{escape(name)}</span>')
    return _figure(f"<b>{escape(title)}</b>{''.join(legend)}", parts, HEIGHT, window, marks)


def timeline(lanes: dict[str, list[Span]], window: Window, marks: Sequence[float]) -> str:
    used = {name: spans for name, spans in lanes.items() if spans}
    parts = []
    for row, (name, spans) in enumerate(used.items()):
        y = TOP + LANE * row
        parts.append(f'<text x="{LEFT - 6}" y="{y + 14}" text-anchor="end">{escape(name)}</text>')
        for span in spans:
            end = window[1] if span.end is None else min(span.end, window[1])
            if end < window[0] or span.start > window[1]:
                continue
            x = _place(max(span.start, window[0]), window)
            width = max(_place(end, window) - x, 1.5)
            parts.append(
                f'<rect class="{span.style}" x="{x:.1f}" y="{y}" width="{width:.1f}" '
                f'height="{LANE - 3}"><title>{escape(span.label)}</title></rect>'
            )
            if (room := int(width / LETTER) - 1) > 5:
                label = escape(span.label[:room])
                parts.append(f'<text class="label" x="{x + 4:.1f}" y="{y + 14}">{label}</text>')
    return _figure("<b>Timeline</b>", parts, LANE * len(used), window, marks) if used else ""


def _figure(
    caption: str, parts: list[str], height: int, window: Window, marks: Sequence[float]
) -> str:
    step = _time_step(window[1] - window[0])
    for index in range(math.ceil(window[0] / step), math.floor(window[1] / step) + 1):
        x, label = _place(index * step, window), clock(index * step, int(step < 1))
        parts.append(
            f'<text x="{x:.0f}" y="{TOP + height + 15}" text-anchor="middle">{label}</text>'
        )
    parts += [
        f'<path class="mark" d="M{_place(mark, window):.1f} {TOP}v{height}"/>'
        for mark in marks
        if window[0] <= mark <= window[1]
    ]
    box = f"0 0 {LEFT + WIDTH + 20} {TOP + height + 20}"
    drawing = f'<svg viewBox="{box}">{"".join(parts)}</svg>'
    return f"<figure><figcaption>{caption}</figcaption>{drawing}</figure>"


def _place(time: Any, window: Window) -> Any:
    return LEFT + WIDTH * (time - window[0]) / (window[1] - window[0])


def _within(rows: Array, window: Window) -> Array:
    times, values = rows.T
    inside = rows[(times >= window[0]) & (times <= window[1]) & (np.abs(values) < 1e30)]
    return inside[np.argsort(inside[:, 0], kind="stable")]


def _outline(rows: Array, window: Window) -> Iterator[tuple[str, int, float]]:
    """The lowest and highest value in each column of pixels, so that no spike is lost."""
    times, values = rows.T
    columns, firsts = np.unique(np.rint(_place(times, window)).astype(int), return_index=True)
    lows, highs = np.minimum.reduceat(values, firsts), np.maximum.reduceat(values, firsts)
    gaps = np.diff(times, prepend=-np.inf)[firsts] > BREAK
    for x, low, high, gap in zip(columns, lows, highs, gaps, strict=True):
        yield "M" if gap else "L", x, low
        if high > low:
            yield "L", x, high


def round_step(least: float) -> float:
    power = 10.0 ** math.floor(math.log10(least))
    return next(power * factor for factor in (1, 2, 5, 10) if power * factor >= least)


def _time_step(length: float) -> float:
    least = length / 12
    return round_step(least) if least <= 20 else 60 * round_step(max(least / 60, 0.5))
