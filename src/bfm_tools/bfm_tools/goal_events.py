"""Reads a GoalEvent as a person would."""

from typing import Any

from bfm_planner.prompt_client import ENDLESS

UNREMARKABLE = ("NONE", "CANCELLED", "PREEMPTED")  # outcomes


def is_part_of_plan(event: Any) -> bool:
    """Whether it begins one of the prompts by which the planner carries out an instruction."""
    return event.action == "prompt" and f"duration: {ENDLESS}" in event.text


def asked_for(event: Any) -> str:
    return event.text.removeprefix("text: ").removeprefix("kind: ")


def outcome_of(event: Any) -> str:
    outcome = "done" if event.outcome == "NONE" else event.outcome.lower().replace("_", " ")
    return outcome if event.text in ("", outcome) else f"{outcome}: {event.text}"
