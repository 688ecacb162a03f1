"""The head of a report: all that went wrong in a bag, the worst first."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from bfm_safety.machine import Mode
from bfm_tools.report.charts import clock
from bfm_tools.report.story import SAME_FALL, Story

MOST_OF_A_KIND = 5


class Finding(NamedTuple):
    level: str  # "error", "warn" or "well"
    text: str


def findings(story: Story, cut_files: Sequence[str], duration: float) -> list[Finding]:
    found = []
    for level, texts in (
        ("error", _falls(story)),
        ("error", _stops(story, orderly=False)),
        ("error", _tasks(story, "error")),
        ("error", _cut(story, cut_files, duration)),
        ("warn", _blocks(story)),
        ("warn", _tasks(story, "warn")),
        ("warn", _interruptions(story)),
    ):
        every = list(texts)
        if len(every) > MOST_OF_A_KIND + 1:
            every[MOST_OF_A_KIND:] = [f"And {len(every) - MOST_OF_A_KIND} more like these."]
        found += [Finding(level, text) for text in every]
    if not found:
        found.append(Finding("well", "No fall, safety stop or failed task."))
    rest = [*_tally(story), *list(_stops(story, orderly=True))[-MOST_OF_A_KIND:]]
    return found + [Finding("well", text) for text in rest]


def _falls(story: Story) -> Iterator[str]:
    for time in story.falls:
        stops = [s for s in story.stops if 0 < time - s.time < SAME_FALL and s.fault != "fall"]
        cause = f", after a stop: {stops[-1].reason}" if stops else ""
        yield f"The robot fell at {clock(time)}{cause}."


def _stops(story: Story, orderly: bool) -> Iterator[str]:
    for stop in story.stops:
        if stop.is_orderly == orderly:
            cause = f"{stop.reason} ({stop.fault})" if stop.fault else stop.reason
            yield f"Stopped at {clock(stop.time)}: {cause}. Next: {stop.next_step}."


def _tasks(story: Story, level: str) -> Iterator[str]:
    for task in story.tasks:
        if (task.style if task.outcome else "warn") == level:
            yield f'"{task.label[:80]}", begun at {clock(task.start)}: {task.result.rstrip(".")}.'


def _cut(story: Story, cut_files: Sequence[str], duration: float) -> Iterator[str]:
    if cut_files:
        yield (
            f"The recording was cut short or damaged in {', '.join(cut_files)}. "
            f"This is all that is whole, up to {clock(duration)}."
        )
    elif story.recorder_failure:
        yield f"The recording was cut short at {clock(duration)}: {story.recorder_failure}."


def _blocks(story: Story) -> Iterator[str]:
    for span in story.lanes["guard"]:
        yield f"At {clock(span.start)} the robot was {span.label}."


def _interruptions(story: Story) -> Iterator[str]:
    if not story.status:
        yield "The bag holds no safety_status, so it cannot tell of stops."
    elif [span.label for span in story.lanes["safety"]] == [Mode.DISARMED.name]:
        yield f"The robot was never armed: {story.status.reason}."
    for hold in story.holds:
        yield f"The monitor took over at {clock(hold.time)}: {hold.text} ({hold.source})."
    for restart in story.restarts:
        yield f"The {restart.source} node started again at {clock(restart.time)}."


def _tally(story: Story) -> Iterator[str]:
    counts = Counter(re.split("[:;]", task.result)[0] for task in story.tasks)
    if counts:
        yield f"Tasks: {', '.join(f'{count} {result}' for result, count in counts.items())}."
