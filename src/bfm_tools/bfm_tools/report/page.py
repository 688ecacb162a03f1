"""Reads a bag once, and lays out its report. The page has no script, and loads nothing."""

import json
from collections.abc import Iterable, Iterator, Sequence
from html import escape
from importlib.resources import files

import numpy as np

from bfm_core import robot
from bfm_tools.bags.reader import Bag
from bfm_tools.report.charts import Window, clock, line_chart, timeline
from bfm_tools.report.signals import Signals
from bfm_tools.report.story import Story

MAX_ENTRIES = 2000  # the last ones are kept
CLOSE_UPS, BEFORE_STOP, AFTER_STOP = 3, 8.0, 2.0  # stops, and s around each
CLOSE_UP_FROM = 30.0  # s of recording, below which the whole is close enough
CHARTS = {
    "Tracking: forward speed (m/s)": {"odometry": "forward", "asked for": "asked_forward"},
    "Tracking: speed to the left (m/s)": {"odometry": "left", "asked for": "asked_left"},
    "Tracking: yaw rate (rad/s)": {"odometry": "turn", "asked for": "asked_turn"},
    "Tracking: joints from the prompt's pose (rad RMS)": {
        "legs": "leg_error",
        "waist and arms": "upper_error",
    },
    "Tilt of the pelvis (degrees)": {"IMU": "tilt"},
    "Torque of the most loaded motor (% of its limit)": {
        "legs": "legs",
        "waist and arms": "waist and arms",
    },
    "Heat of the hottest motor (°C)": {"winding": "winding", "casing": "casing"},
    "Latency from a state to its command (ms)": {"at the monitor": "latency"},
    "Battery (%)": {"charge": "battery"},
}
_POLICY = "default-src 'none'; style-src 'unsafe-inline'"


class Report:
    def __init__(self, bag: Bag) -> None:
        self.story, self.signals, self.duration = Story(), Signals(), 0.0
        self._bag = bag
        for record in bag.records([*Story.TOPICS, *Signals.TOPICS]):
            self.duration = max(self.duration, record.time)
            if record.topic in Signals.TOPICS:
                self.signals.take(record)
                continue
            message = record.decoded()
            try:
                getattr(self.story, record.topic)(record.time, message)
                if record.topic == "monitor_trace":
                    self.signals.monitor_trace(record.time, message)
            except (ValueError, TypeError, RecursionError):
                raise record.misfit() from None
        self.signals.finish()

    def findings(self) -> list[str]:
        """The cause of each stop, and whatever else the reader should know first."""
        story, lines = self.story, []
        for stop in story.stops:
            cause = f"{stop.reason} ({stop.fault})" if stop.fault else stop.reason
            lines.append(f"Stopped at {clock(stop.time)}: {cause}. Next: {stop.next_step}.")
        if not story.lanes["safety"]:
            lines.append("The bag holds no safety_status, so it cannot tell of stops.")
        elif not lines:
            lines.append("The robot was never stopped.")
        if self._bag.cut_files:
            lines.append(
                f"The recording was cut short or damaged in {', '.join(self._bag.cut_files)}. "
                f"This is all that is whole, up to {clock(self.duration)}."
            )
        return lines

    def html(self) -> str:
        style = files(__package__).joinpath("page.css").read_text()
        path = self._bag.path.resolve()
        title = escape(f"{path.parent.name}/{path.name}" if path.name == "bag" else path.name)
        return (
            '<!doctype html><html lang="en"><meta charset="utf-8">'
            f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">'
            '<meta name="viewport" content="width=device-width">'
            f"<title>bfm report: {title}</title><style>{style}</style>\n<h1>{title}</h1>\n"
            + "\n".join(self._sections())
        )

    def _sections(self) -> Iterator[str]:
        story, signals = self.story, self.signals
        level = "error" if story.stops else "warn" if self._bag.cut_files else "well"
        lines = "".join(f"<p>{escape(line)}</p>" for line in self.findings())
        yield f'<div class="findings {level}">{lines}</div>'
        yield _table((), self._facts())
        if self.duration > CLOSE_UP_FROM:
            for stop in story.stops[-CLOSE_UPS:]:
                yield f"<h2>Around the stop at {clock(stop.time)}</h2>"
                yield from self._charts((max(stop.time - BEFORE_STOP, 0), stop.time + AFTER_STOP))
        yield "<h2>The whole recording</h2>"
        yield from self._charts((0.0, max(self.duration, 1.0)))

        entries = sorted(story.entries, key=lambda entry: entry.time)[-MAX_ENTRIES:]
        yield "<h2>Commands and safety events</h2>"
        if len(story.entries) > MAX_ENTRIES:
            yield f"<p>The last {MAX_ENTRIES} of {len(story.entries)}.</p>"
        rows = [(clock(entry.time), entry.source, entry.text) for entry in entries]
        yield _table(("Time", "From", "What"), rows, [entry.level for entry in entries])

        yield "<h2>Motors</h2>"
        columns = signals.peak_torque, signals.rms_torque, robot.TORQUE_LIMIT, signals.peak_heat
        texts = (np.char.mod("%.1f", column) for column in columns)
        heads = "Joint", "Peak (N m)", "RMS (N m)", "Limit (N m)", "Hottest winding (°C)"
        yield _table(heads, zip(robot.JOINT_NAMES, *texts, strict=True))

        yield "<h2>Parameters</h2>"
        for node, values in sorted(story.parameters.items()):
            table = _table((), ((name, json.dumps(value)) for name, value in values.items()))
            yield f"<details><summary>{escape(node)}</summary>{table}</details>"

    def _facts(self) -> Iterator[tuple[str, str]]:
        yield "Length", f"{clock(self.duration)}, {self.signals.states} states"
        if self._bag.namespace:
            yield "Namespace", self._bag.namespace
        yield from (
            (f"Model of {node}", model) for node, model in sorted(self.story.models.items())
        )
        delays = self.signals.curve("latency")[:, 1]
        if len(delays := delays[np.isfinite(delays)]):
            median, slow, slowest = np.percentile(delays, [50, 99, 100])
            yield "Latency", f"median {median:.2f} ms, 99% {slow:.2f} ms, worst {slowest:.1f} ms"

    def _charts(self, window: Window) -> Iterator[str]:
        marks = [stop.time for stop in self.story.stops]
        yield timeline(self.story.lanes, window, marks)
        for title, names in CHARTS.items():
            curves = {label: self.signals.curve(name) for label, name in names.items()}
            yield line_chart(title, curves, window, marks)


def _table(heads: Sequence[str], rows: Iterable[Sequence[str]], styles: Sequence[str] = ()) -> str:
    lines = ["<tr>" + "".join(f"<th>{head}</th>" for head in heads) + "</tr>"] if heads else []
    for index, row in enumerate(rows):
        cells = "".join(f"<td>{escape(cell)}</td>" for cell in row)
        lines.append(f'<tr class="{styles[index] if styles else ""}">{cells}</tr>')
    return "<table>" + "\n".join(lines) + "</table>"
