"""The planner's parameters. Those that `bfm plan` also needs take their default from a variable."""

import os
from dataclasses import dataclass, field
from typing import Any


def _setting(default: Any, description: str, variable: str = "") -> Any:
    default = os.environ.get(variable, default) if variable else default
    return field(default=default, metadata={"description": description})


@dataclass(frozen=True)
class Settings:
    model: str = _setting("", "Folder of the controller's model bundle; empty for the shipped one")
    sentence_model: str = _setting(
        "", 'Hub name or folder of the sentence model, or "none"', "BFM_SENTENCE_MODEL"
    )
    silence_timeout: float = _setting(15.0, "Fail a plan after this many seconds without odometry")
