"""Unitree's motion switcher, which turns the robot's built-in controller off and on."""

import json

REQUEST_TOPIC = "api/motion_switcher/request"
RESPONSE_TOPIC = "api/motion_switcher/response"

CHECK, SELECT, RELEASE = 1001, 1002, 1003
OK, NOT_IMPLEMENTED = 0, 3203


class Release:
    """Checks and releases in turn until the robot reports that no controller is selected."""

    def __init__(self) -> None:
        self.done = False
        self.next_call = CHECK

    def answered(self, code: int, data: str) -> bool:
        """Take the answer to `next_call`. Returns whether the call after it can go at once."""
        if self.next_call == RELEASE:
            self.next_call = CHECK
            return code == OK
        name = _selected_controller(data) if code == OK else None
        self.done = name == ""
        if name:
            self.next_call = RELEASE
        return bool(name)


def _selected_controller(data: str) -> str | None:
    try:
        return json.loads(data)["name"]
    except (ValueError, TypeError, KeyError):
        return None
