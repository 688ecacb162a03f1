"""Unitree's motion switcher, which turns the robot's built-in controller off and on."""

import json

REQUEST_TOPIC = "api/motion_switcher/request"
RESPONSE_TOPIC = "api/motion_switcher/response"

CHECK, SELECT, RELEASE = 1001, 1002, 1003
OK, NOT_IMPLEMENTED = 0, 3203
USUAL_CONTROLLER = "ai"


class Switch:
    """Checks and changes in turn, until the robot reports the `wanted` controller ("" for none)."""

    def __init__(self, wanted: str) -> None:
        self.done = False
        self.next_call = CHECK
        self.found = ""  # the last controller that a check named
        self.releases = not wanted
        self._wanted = wanted

    @property
    def parameter(self) -> str:
        return json.dumps({"name": self._wanted} if self.next_call == SELECT else {})

    def answered(self, code: int, data: str) -> bool:
        """Take the answer to `next_call`. Returns whether the call after it can go at once."""
        if self.next_call != CHECK:
            self.next_call = CHECK
            return code == OK
        name = _selected_controller(data) if code == OK else None
        if name is None:
            return False
        self.found = name or self.found
        self.done = self.releases == (name == "")
        if not self.done:
            self.next_call = RELEASE if self.releases else SELECT
        return not self.done


def _selected_controller(data: str) -> str | None:
    try:
        name = json.loads(data)["name"]
    except (ValueError, TypeError, KeyError, RecursionError):
        return None
    return name if isinstance(name, str) else None
