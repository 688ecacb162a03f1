"""`bfm adapt`: searches in simulation for a prompt that suits a changed robot or floor."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING, Any

from bfm_cli.arguments import add_replace_argument, joint_angles
from bfm_core.errors import BfmError, InputError
from bfm_core.writing import check_destination
from bfm_motion.flags import add_reader_flags, load_with_flags

if TYPE_CHECKING:
    from bfm_core import Model
    from bfm_core.adaptation import Adaptation, Search


def add_parser(commands: argparse._SubParsersAction) -> None:
    parser = commands.add_parser(
        "adapt",
        help="search for a better prompt in simulation",
        description="Search in simulation, with the weights frozen, for the prompt that does one "
        "thing best, and save it.",
    )
    add = parser.add_argument_group("what to do (a pose, a reward or a motion)").add_argument
    add("--joints", nargs="+", default=[], metavar="NAME=RAD", help="hold these joint angles")
    add("--height", type=float, metavar="M", help="hold the pelvis at this height")
    add("--reward", metavar="TEXT", help="earn this task or expression")
    add("--motion", type=Path, metavar="FILE", help="track this motion, of at most 60 s")
    add = parser.add_argument_group("the simulated world").add_argument
    add("--payload", type=float, metavar="KG", help="mass added to the torso (default: 0)")
    add("--friction", type=float, help="of the floor (default: 0.8)")
    add("--delay", type=float, metavar="S", help="from state to command (default: 0.01)")
    add("--noise", type=float, help="times the standard sensor noise (default: 1)")
    add = parser.add_argument
    add("--out", type=Path, required=True, metavar="FILE", help="where to save the prompt")
    add("--model", type=Path, metavar="FOLDER", help="a bundle (default: the shipped one)")
    add("--rounds", type=int, metavar="N", help="of the search (default: 60)")
    add("--minutes", type=float, help="of CPU time after which to stop sooner (default: 4)")
    add("--seed", type=int, help="for noise and the search (default: 0)")
    add_replace_argument(parser)
    add_reader_flags(parser)
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> int:
    from dataclasses import replace

    from tqdm import tqdm

    from bfm_core import Model
    from bfm_core.adaptation import Search
    from bfm_core.prompts import save_prompt
    from bfm_core.simulation import REALISTIC

    posed = bool(args.joints) or args.height is not None
    if [posed, args.reward is not None, args.motion is not None].count(True) != 1:
        raise InputError("say what to adapt, with one of --joints or --height, --reward, --motion")
    _check_output(args.out, args.motion, args.replace)
    conditions = replace(REALISTIC, **_given(args, "payload", "friction", "delay", "noise"))
    search = Search(conditions, **_given(args, "rounds", "minutes", "seed"))
    model = Model.load(args.model)
    with tqdm(total=search.rounds, unit="round", disable=None, leave=False) as progress:

        def on_round(cost: float) -> None:
            progress.set_postfix(cost=cost, refresh=False)
            progress.update()

        found = _adapt(model, args, replace(search, on_round=on_round))
    print(f"{'':16}{'before':>8}{'after':>8}")
    for name, before in found.before.items():
        print(f"{name.replace('_', ' '):16}{before:8.3f}{found.after[name]:8.3f}")
    if not found.improved:
        raise BfmError("no better prompt was found, so none was saved: try more --rounds")
    task = args.reward or args.motion or _given(args, "joints", "height")
    save_prompt(args.out, model, found.latents, f"adapted to {task} in {conditions}", args.replace)
    print(f"saved {args.out}")
    if found.after["falls"]:
        raise BfmError("the saved prompt still falls in simulation: do not use it on a robot")
    return 0


def _given(args: argparse.Namespace, *names: str) -> dict[str, Any]:
    return {name: getattr(args, name) for name in names if getattr(args, name) not in (None, [])}


def _check_output(out: Path, source: Path | None, replace: bool) -> None:
    """Before the search, so that minutes of it are not lost."""
    if out.is_dir():
        raise InputError(f"cannot write {out}: it is a folder. Name a file")
    if source and out.resolve() == source.resolve():
        raise InputError(f"--out would replace the motion {source}: name another file")
    check_destination(out, replace)


def _adapt(model: "Model", args: argparse.Namespace, search: "Search") -> "Adaptation":
    from bfm_core.adaptation import adapt_goal, adapt_motion, adapt_reward
    from bfm_core.prompts import pose_from_joints

    if args.motion is not None:
        return adapt_motion(model, load_with_flags(args.motion, args), search)
    if args.reward is not None:
        return adapt_reward(model, args.reward, search)
    return adapt_goal(model, pose_from_joints(joint_angles(args.joints), args.height), search)
