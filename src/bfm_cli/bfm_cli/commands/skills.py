"""`bfm skills`: list the skills, add or remove one, or build them all for a model."""

import argparse
import json
from pathlib import Path
from typing import TYPE_CHECKING, Any

from bfm_cli.arguments import joint_angles, seconds
from bfm_core.errors import BfmError, InputError

if TYPE_CHECKING:
    from bfm_core import Motion


def add_parser(commands: Any) -> None:
    from bfm_motion.flags import add_reader_flags

    parser = commands.add_parser("skills", help="list the named skills, or add one")
    parser.set_defaults(run=show)
    actions = parser.add_subparsers(metavar="ACTION")
    listing = actions.add_parser("list", help="list the skills (the default)")
    adding = actions.add_parser("add", help="add a skill from a motion, a pose or a reward")
    removing = actions.add_parser("remove", help="remove a skill that you added")
    building = actions.add_parser("build", help="make and validate every skill for a model")
    for each in (parser, listing):
        each.add_argument("--json", action="store_true", help='print {"skills": [...]}')
        each.add_argument("--all", action="store_true", help="also those that the model fails")
    for each in (parser, listing, adding, building):
        default = None if each is parser else argparse.SUPPRESS
        each.add_argument(
            "--model", default=default, metavar="DIR", help="bundle (default: shipped)"
        )

    adding.set_defaults(run=add)
    adding.add_argument("name", metavar="NAME")
    option = adding.add_argument_group("its source (a motion, a pose or a reward)").add_argument
    option("--motion", metavar="FILE", help="a motion file; one frame is a pose")
    option("--start", type=float, default=0.0, metavar="S", help="cut the motion from here")
    option("--end", type=seconds, metavar="S", help="cut the motion up to here")
    option("--pose", "--joints", nargs="+", default=[], metavar="NAME=RAD", help="joint angles")
    option("--height", type=float, metavar="M", help="of the pelvis, in a pose")
    option("--reward", metavar="TEXT", help="a task or an expression")
    option = adding.add_argument
    option("--seconds", type=seconds, help="for which a pose or a reward is kept (default: 3)")
    option("--side", choices=("left", "right"), help="that the source shows; it is mirrored too")
    option("--floor", action="store_true", help="the pose or reward sits or lies on the floor")
    option("--say", action="append", default=[], metavar="PHRASE", help="other words for it")
    option("--description", metavar="TEXT")
    option("--replace", action="store_true", help="replace your skill of this name")
    add_reader_flags(adding)

    removing.set_defaults(run=remove)
    removing.add_argument("name", metavar="NAME")

    building.set_defaults(run=build)
    option = building.add_argument
    option("names", nargs="*", metavar="NAME", help="only these skills")
    option("--dataset", type=Path, metavar="DIR", help="cut the clips afresh from this data set")
    option("--sheets", type=Path, metavar="DIR", help="draw each skill as it was performed")
    option("--replace", action="store_true", help="overwrite sheets that exist")
    option("--rounds", type=int, choices=range(1, 101), default=1, metavar="N", help="of trials")


def show(args: argparse.Namespace) -> int:
    from bfm_core import Model
    from bfm_planner.skills import Catalogue
    from bfm_planner.skills.library import Library

    library, rows = Library(Model.load(args.model)), []
    for skill in Catalogue.load():
        entries = [library.stored(skill, side) for side in skill.sides or (None,)]
        status = "improvised" if not skill.source else "proven" if all(entries) else "untried"
        if failure := library.failure(skill):
            if not args.all:
                continue
            status = f"refused: {failure}"
        facts = ("name", "description", "uses", "seconds", "sides", "held", "while_walking")
        rows.append({fact: getattr(skill, fact) for fact in facts})
        rows[-1] |= {"status": status, "yours": bool(skill.folder)}
    if args.json:
        print(json.dumps({"skills": rows}))
        return 0
    for row in rows:
        remarks = ["either side"] * bool(row["sides"]) + ["yours"] * row["yours"]
        remarks += [row["status"]] * (row["status"] != "proven")
        remark = f" ({'; '.join(remarks)})" if remarks else ""
        print(f"{row['name']:18} {row['seconds']:4.1f} s  {row['description']}{remark}")
    return 0


def add(args: argparse.Namespace) -> int:
    from bfm_core import Model
    from bfm_planner.own_skills import add_skill
    from bfm_planner.skills.library import Library

    source = _source(args)
    details = {name: getattr(args, name) for name in ("description", "say", "side", "seconds")}
    details["uses"] = args.floor and "floor"
    given = {name: value for name, value in details.items() if value}
    skill = add_skill(Library(Model.load(args.model)), args.name, source, given, args.replace)
    print(f"added {skill.name}, {skill.seconds:.1f} s, to {skill.folder}; it passed in simulation")
    return 0


def _source(args: argparse.Namespace) -> "Motion | dict[str, Any]":
    from bfm_motion.flags import load_with_flags

    posed = bool(args.pose) or args.height is not None
    if [posed, args.reward is not None, args.motion is not None].count(True) != 1:
        raise InputError("give the skill one source: --motion, --pose or --height, or --reward")
    if args.motion is not None:
        motion = load_with_flags(args.motion, args).trimmed(args.start, args.end)
        if args.seconds and len(motion) > 1:
            raise InputError("a motion has its own length: cut it with --start and --end")
        return motion
    if args.start or args.end:
        raise InputError("--start and --end cut a motion: give them with --motion FILE")
    if args.reward is not None:
        if args.side:
            raise InputError("a reward cannot be mirrored: leave out --side")
        return {"reward": args.reward}
    height = {} if args.height is None else {"height": args.height}
    return {"pose": joint_angles(args.pose) | height}


def remove(args: argparse.Namespace) -> int:
    from bfm_planner.own_skills import remove_skill

    print(f"removed {args.name}; its files are in {remove_skill(args.name)}")
    return 0


def build(args: argparse.Namespace) -> int:
    from bfm_core import Model
    from bfm_core.model.bundle import shipped_folder
    from bfm_planner.skills import Catalogue, building

    model, skills, built = Model.load(args.model), Catalogue.load(users=False), []
    clips = building.read_clips(args.dataset, skills) if args.dataset else {}
    for each in building.build(
        model, [skills[name] for name in args.names] or skills, clips, args.rounds
    ):
        error = f"joint error {each.entry.error or 0:.2f} rad"
        print(f"{each.label:26} {each.entry.failure or f'proven, {error}'}", flush=True)
        built.append(each)
    failed = [each.label for each in built if each.entry.failure]
    print(
        f"{len(built) - len(failed)} of {len(built)} proven, in",
        building.save_library(model, skills, built),
    )
    if clips and model.folder.resolve() == shipped_folder().resolve():
        building.save_recordings(skills, built)
    if args.sheets:
        building.draw_sheets(built, args.sheets, args.replace)
    if failed:
        raise BfmError(f"plans with these will be refused: {', '.join(failed)}")
    return 0
