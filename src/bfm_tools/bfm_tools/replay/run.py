"""Finds what a bag was recorded with, and replays it."""

import json
from collections import deque
from contextlib import suppress
from dataclasses import fields
from typing import Any

from bfm_core import Model
from bfm_core.errors import InputError
from bfm_safety.settings import Settings
from bfm_tools.bags.reader import WIRES, Bag, Record
from bfm_tools.replay.comparison import Comparison
from bfm_tools.replay.controller import ControllerReplay
from bfm_tools.replay.monitor import MonitorReplay
from bfm_tools.replay.recent import Recent

LAG = 1000  # traces that wait, so that the messages which they name have been read
TRACES = {"controller_trace": "controller", "monitor_trace": "safety"}


class Replay:
    """`model` takes the place of the controller's. `comparisons` has one for each node."""

    def __init__(self, bag: Bag, model: Model | None = None) -> None:
        started = _started_nodes(bag)
        recent = Recent()
        info = started["controller"]
        if not (model := model or _recorded_model(info, "model") or _shipped_heir(info)):
            raise InputError(
                f"the bag was recorded with the model {info.model_name}, {info.model_hash}, which "
                "is not here: name its folder, or another model's, with --model"
            )
        self.model, self.recorded_hash = model, info.model_hash or model.hash
        controller = ControllerReplay(model, recent, self.recorded_hash)
        self._replays: dict[str, Any] = {"controller": controller}
        self.comparisons = {"controller": controller.comparison}
        self._add_monitor(started["safety"], recent)

        waiting: deque[Record] = deque()
        for record in bag.records([*WIRES, *TRACES]):
            if record.topic in WIRES:
                recent.add(record)
            else:
                waiting.append(record)
            if len(waiting) > LAG:
                self._take(waiting.popleft())
        for record in waiting:
            self._take(record)
        if not any(each.compared for each in self.comparisons.values()):
            raise InputError(
                f"{bag.path} has nothing to replay. It needs a second of "
                f"robot_state, command, approved, {' and '.join(TRACES)}"
            )

    def _add_monitor(self, info: Any, recent: Recent) -> None:
        standby = _recorded_model(info, "standby_model")
        if not standby:
            notes = [f"its model, {info.model_hash}, is not here"]
            self.comparisons["safety"] = Comparison(notes=notes)
            return
        given = _parameters(info)
        kinds = {each.name: type(each.default) for each in fields(Settings)}
        values = {name: given[name] for name in kinds if type(given.get(name)) is kinds[name]}
        self._replays["safety"] = replay = MonitorReplay(Settings(**values), standby, recent)
        self.comparisons["safety"] = replay.comparison

    def _take(self, record: Record) -> None:
        if replay := self._replays.get(TRACES[record.topic]):
            try:
                replay.take(record.decoded())
            except (ValueError, TypeError, KeyError, RecursionError):
                raise record.misfit() from None


def _started_nodes(bag: Bag) -> dict[str, Any]:
    started = {}
    for record in bag.records(["node_info"]):
        info = record.decoded()
        started[info.node] = info
        if started.keys() >= set(TRACES.values()):
            return started
    raise InputError(
        f"{bag.path} does not say how the controller and the monitor were started: record "
        "node_info too, as `bfm up --record DIR` and `ros2 bag record -a` do"
    )


def _parameters(info: Any) -> dict[str, Any]:
    try:
        return dict(json.loads(info.parameters))
    except (ValueError, TypeError, RecursionError):
        raise InputError(f"the bag's parameters of {info.node} are damaged") from None


def _recorded_model(info: Any, parameter: str) -> Model | None:
    """From where the node had it, or else the shipped one, if the hash is the same."""
    for folder in (str(_parameters(info).get(parameter, "")), ""):
        with suppress(InputError):
            model = Model.load(folder or None)
            if info.model_hash in ("", model.hash):
                return model
    return None


def _shipped_heir(info: Any) -> Model | None:
    """The shipped model, if it was trained on from the one that an earlier release shipped."""
    model = Model.load()
    return model if model.latent_space == info.model_hash else None
