"""The head of a report: all that went wrong in a bag, the worst first."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from bfm_safety.machine import Mode
from bfm_tools.report.charts import clock
from bfm_tools.report.event_log import SAME_FALL, EventLog

MOST_OF_A_KIND = 5


class Finding(NamedTuple):
    level: str  # "error", "warn" or "well"
    text: str


def findings(events: EventLog, cut_files: Sequence[str], duration: float) -> list[Finding]:
    found = []
    for level, texts in (
        ("error", _falls(events)),
        ("error", _stops(events, orderly=False)),
        ("error", _tasks(events, "error")),
        ("error", _cut(events, cut_files, duration)),
        ("warn", _blocks(events)),
        ("warn", _tasks(events, "warn")),
        ("warn", _interruptions(events)),
    ):
        every = list(texts)
        if len(every) > MOST_OF_A_KIND + 1:
            every[MOST_OF_A_KIND:] = [f"And {len(every) - MOST_OF_A_KIND} more like these."]
        found += [Finding(level, text) for text in every]
    if not found:
        found.append(Finding("well", "No fall, safety stop or failed task."))
    rest = [*_tally(events), *list(_stops(events, orderly=True))[-MOST_OF_A_KIND:]]
    return found + [Finding("well", text) for text in rest]


def _falls(events: EventLog) -> Iterator[str]:
    for time in events.falls:
        stops = [s for s in events.stops if 0 < time - s.time < SAME_FALL and s.fault != "fall"]
        cause = f", after a stop: {stops[-1].reason}" if stops else ""
        yield f"The robot fell at {clock(time)}{cause}."


def _stops(events: EventLog, orderly: bool) -> Iterator[str]:
    for stop in events.stops:
        if stop.is_orderly == orderly:
            cause = f"{stop.reason} ({stop.fault})" if stop.fault else stop.reason
            yield f"Stopped at {clock(stop.time)}: {cause}. Next: {stop.next_step}."


def _tasks(events: EventLog, level: str) -> Iterator[str]:
    for task in events.tasks:
        if (task.style if task.outcome else "warn") == level:
            yield f'"{task.label[:80]}", begun at {clock(task.start)}: {task.result.rstrip(".")}.'


def _cut(events: EventLog, cut_files: Sequence[str], duration: float) -> Iterator[str]:
    if cut_files:
        yield (
            f"The recording was cut short or damaged in {', '.join(cut_files)}. "
            f"This is all that is whole, up to {clock(duration)}."
        )
    elif events.recorder_failure:
        yield f"The recording was cut short at {clock(duration)}: {events.recorder_failure}."


def _blocks(events: EventLog) -> Iterator[str]:
    for span in events.lanes["guard"]:
        yield f"At {clock(span.start)} the robot was {span.label}."


def _interruptions(events: EventLog) -> Iterator[str]:
    if not events.status:
        yield "The bag holds no safety_status, so it cannot tell of stops."
    elif [span.label for span in events.lanes["safety"]] == [Mode.DISARMED.name]:
        yield f"The recording never shows the robot armed: {events.status.reason}."
    for hold in events.holds:
        yield f"The monitor took over at {clock(hold.time)}: {hold.text} ({hold.source})."
    for restart in events.restarts:
        yield f"The {restart.source} node started again at {clock(restart.time)}."


def _tally(events: EventLog) -> Iterator[str]:
    counts = Counter(re.split("[:;]", task.result)[0] for task in events.tasks)
    if counts:
        yield f"Tasks: {', '.join(f'{count} {result}' for result, count in counts.items())}."
