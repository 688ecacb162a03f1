"""`bfm run`: start the stack on the simulator, do one thing, and stop."""

import argparse
from typing import Any

from bfm_bringup.arguments import add_motion_arguments, add_stack_arguments, checked_stack_arguments
from bfm_core.errors import InputError

DEMONSTRATION = "walk forward 1.5 metres, turn left, walk forward 1 metre, then turn around"


def add_parser(commands: Any) -> None:
    parser = commands.add_parser("run", help="start the simulated robot, do one thing, and stop")
    parser.add_argument("text", nargs="*", metavar="TEXT", help="what to do (default: a demo)")
    parser.add_argument("--motion", metavar="FILE", help="play a motion file")
    parser.add_argument("--out", metavar="DIR", help="folder for the results (default: runs/TIME)")
    parser.add_argument("--no-video", action="store_true", help="do not render run.mp4")
    parser.add_argument(
        "--real-time",
        action="store_true",
        help="run in real time, not in lockstep as fast as the machine allows",
    )
    add_stack_arguments(parser)
    add_motion_arguments(parser)
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> int:
    from bfm_bringup import results
    from bfm_bringup.nodes import StackOptions
    from bfm_bringup.single_run import run_once
    from bfm_bringup.tasks import motion_task, sentence_task
    from bfm_planner.settings import Settings

    if args.motion is None:
        if args.seconds:
            raise InputError("--seconds shortens a motion: give it with --motion FILE")
        text = " ".join(args.text) if args.text else DEMONSTRATION
        task = sentence_task(text, check=not args.params_file)
    elif args.text:
        raise InputError("give either a sentence or --motion, not both")
    else:
        task = motion_task(args.motion, args)
    shared = checked_stack_arguments(args)
    folder = results.prepare_folder(args.out)
    # In lockstep the simulator would outrun a policy server.
    real_time = args.real_time or bool(Settings().with_variables().groot_server)
    options = StackOptions(
        record=str(folder / results.BAG),
        lockstep=not real_time,
        speed=1.0 if real_time else 0.0,
        **shared,
    )
    run_once(task, options, folder, video=not args.no_video)
    return 0
