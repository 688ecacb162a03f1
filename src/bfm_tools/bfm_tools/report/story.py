"""What was asked for and what went wrong in a bag, in order."""

import json
from dataclasses import dataclass
from typing import Any, NamedTuple

from bfm_safety.machine import Mode
from bfm_tools.goal_events import UNREMARKABLE, asked_for, is_part_of_plan, outcome_of

OPERATOR = ("prepare", "arm", "rest", "disarm", "estop", "reset", "shutdown")
STOPS = (Mode.LOWERING, Mode.STOPPED)
_PLANNED = "from the planner"


class Entry(NamedTuple):
    time: float
    source: str
    text: str
    level: str = ""  # or "warn", or "error"


class Stop(NamedTuple):
    time: float
    fault: str
    reason: str
    next_step: str


@dataclass
class Span:
    start: float
    end: float | None
    label: str
    style: str


class Story:
    """Has one method for each topic that it reads."""

    TOPICS = ("node_info", "goal_events", "safety_status", "diagnostics", "monitor_trace")

    def __init__(self) -> None:
        self.entries: list[Entry] = []
        self.stops: list[Stop] = []
        self.lanes: dict[str, list[Span]] = {"safety": [], "instruct": [], "prompt": []}
        self.models: dict[str, str] = {}
        self.parameters: dict[str, dict[str, Any]] = {}
        self._goals: dict[tuple[str, int], Span] = {}
        self._faults: set[str] = set()
        self._mode: Mode | None = None

    def node_info(self, time: float, info: Any) -> None:
        if info.node in self.parameters:
            self.entries.append(Entry(time, info.node, "the node started again", "warn"))
        self.parameters[info.node] = dict(json.loads(info.parameters))
        if info.model_hash:
            self.models[info.node] = f"{info.model_name}, {info.model_hash}"

    def goal_events(self, time: float, event: Any) -> None:
        key = event.action, event.number
        if not event.outcome:
            label = _PLANNED if is_part_of_plan(event) else asked_for(event)
            self._goals[key] = span = Span(time, None, label, "goal")
            self.lanes.setdefault(event.action, []).append(span)
            if label is not _PLANNED:
                self.entries.append(Entry(time, event.action, label))
            return
        well = event.outcome in UNREMARKABLE
        if ended := self._goals.pop(key, None):
            ended.end, ended.style = time, "goal" if well else "failed"
        if not (ended and ended.label is _PLANNED):  # its instruction tells how it ended
            self.entries.append(
                Entry(time, event.action, outcome_of(event), "" if well else "warn")
            )

    def safety_status(self, time: float, status: Any) -> None:
        mode, before = Mode(status.state), self._mode
        if mode == before:
            return
        self._mode, lane = mode, self.lanes["safety"]
        if lane:
            lane[-1].end = time
        lane.append(Span(time, None, mode.name, mode.name.lower()))
        level = "error" if mode in STOPS else "warn" if mode == Mode.HOLDING else ""
        self.entries.append(Entry(time, "safety", f"{mode.name}: {status.reason}", level))
        # A lowering ends in a stop, which is news only if something else cut it short.
        if mode in STOPS and not (before in STOPS and status.fault == self.stops[-1].fault):
            self.stops.append(Stop(time, status.fault, status.reason, status.next_step))

    def diagnostics(self, time: float, array: Any) -> None:
        for status in array.status:
            node, _, fault = status.name.rpartition("/")[2].partition(": ")
            if node not in ("safety", "recorder") or not fault:
                continue
            if bool(status.level) == (fault in self._faults):
                continue
            self._faults ^= {fault}
            advice = "".join(f". Next: {v.value}" for v in status.values if v.key == "next_step")
            level = "" if not status.level else "warn" if status.level == 1 else "error"
            self.entries.append(Entry(time, fault, status.message + advice, level))

    def monitor_trace(self, time: float, trace: Any) -> None:
        for kind, wall in zip(trace.kinds, trace.walls, strict=True):
            if kind in OPERATOR:  # a trace is sent some time after its first input
                self.entries.append(Entry(time - (trace.walls[-1] - wall), "operator", kind))
