"""`bfm plan`: show what a sentence would make the robot do."""

import argparse
import json
from typing import Any


def add_parser(commands: Any) -> None:
    parser = commands.add_parser("plan", help="show the plan for a sentence, without moving")
    parser.add_argument("text", nargs="+", metavar="TEXT")
    parser.add_argument("--json", action="store_true", help='print {"steps": [...]}')
    parser.set_defaults(run=plan)


def plan(args: argparse.Namespace) -> int:
    from bfm_planner.settings import Settings
    from bfm_planner.thinking import Thinker

    found = Thinker(Settings()).plan(" ".join(args.text))
    if args.json:
        print(json.dumps(found.as_json()))
    else:
        for number, step in enumerate(found.steps, 1):
            print(f"{number}. {step}")
        for note in found.notes:
            print(f"note: {note}")
    return 0
