"""The page's list of every client's goals. Each comes to an end, also when its server dies."""

import time
from dataclasses import dataclass
from functools import partial
from typing import Any

from rclpy.node import Node
from unique_identifier_msgs.msg import UUID

from bfm_interfaces.msg import GoalEvent
from bfm_ros import qos
from bfm_ros.goal_client import GONE, SERVERS, SentGoal
from bfm_ros.goals import HEARTBEAT_PERIOD, heartbeat_topic
from bfm_ros.lifecycle import Outcome
from bfm_ros.watchdog import Watchdog
from bfm_tools.goal_events import asked_for, is_part_of_plan, level_of, outcome_of

SHOWN_GOALS = 12


@dataclass(eq=False)
class _Row:
    action: str
    text: str
    key: str = ""  # of a goal of ours: a part of the event that tells of its beginning
    hidden: str = ""  # a folder of ours, which means nothing to the user
    number: int | None = None
    outcome: str = "sending…"
    style: str = "running"

    def end(self, event: GoalEvent) -> None:
        self.outcome = outcome_of(event).replace(self.hidden, "")
        self.style = "failed" if level_of(event) else "ended"


class GoalList:
    def __init__(self, node: Node) -> None:
        self._rows: list[_Row] = []
        self._silences = {action: Watchdog(GONE, HEARTBEAT_PERIOD) for action in SERVERS}
        node.create_subscription(GoalEvent, "goal_events", self._on_event, qos.HISTORY)
        node.create_subscription(GoalEvent, "steps", self._on_step, qos.HISTORY)
        for action in SERVERS:
            on_heartbeat = partial(self._on_heartbeat, action)
            node.create_subscription(UUID, heartbeat_topic(action), on_heartbeat, qos.ANY_NEWEST)
        node.create_timer(HEARTBEAT_PERIOD, self._on_tick)

    def shown(self) -> list[dict[str, str]]:
        return [{"text": r.text, "outcome": r.outcome, "style": r.style} for r in self._rows]

    def add(self, action: str, sent: SentGoal, text: str, key: str, hidden: str = "") -> None:
        """A goal of the page's, which no event tells of if its server is dead already."""

        def on_result(done: Any) -> None:
            result = done.result()
            row.end(GoalEvent(outcome=Outcome(result.error_code).name, text=result.message))

        self._append(row := _Row(action, text, key[:200], hidden))
        sent.result.add_done_callback(on_result)

    def _append(self, row: _Row) -> None:
        self._rows = [*self._rows, row][-SHOWN_GOALS:]

    def _find(self, event: GoalEvent) -> list[_Row]:
        return [r for r in self._rows if (r.action, r.number) == (event.action, event.number)]

    def _on_event(self, event: GoalEvent) -> None:
        for row in self._find(event):
            if event.outcome:
                row.end(event)
            else:  # a node that starts again counts from 1
                self._give_up(row, "was restarted")
                row.number = 0
        if event.outcome or is_part_of_plan(event):
            return
        self._on_heartbeat(event.action)
        ours = (r for r in self._rows if r.action == event.action and r.number is None)
        row = next((r for r in ours if r.key in event.text), _Row(event.action, asked_for(event)))
        if row not in self._rows:
            self._append(row)
        row.number = event.number
        if row.style == "running":
            row.outcome = "running…"

    def _on_step(self, event: GoalEvent) -> None:
        for row in self._find(event):
            if row.style == "running":
                row.outcome = f"running… {event.text}"

    def _on_heartbeat(self, action: str, _: object = None) -> None:
        if silence := self._silences.get(action):
            silence.feed(time.monotonic())

    def _on_tick(self) -> None:
        for action, silence in self._silences.items():
            if silence.expired(time.monotonic()):
                for row in self._rows:
                    if row.action == action and row.number is not None:
                        self._give_up(row, "has gone")

    def _give_up(self, row: _Row, cause: str) -> None:
        if row.style == "running":
            text = f"the {SERVERS.get(row.action, 'server')} {cause}"
            row.end(GoalEvent(outcome=Outcome.NOT_READY.name, text=text))
