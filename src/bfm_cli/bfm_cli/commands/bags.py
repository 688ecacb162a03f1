"""`bfm report` and `bfm replay`: what happened in a recording, and whether it would again."""

import argparse
import json
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

from bfm_cli.arguments import add_replace_argument
from bfm_cli.results import REPORT
from bfm_core.errors import BfmError, InputError
from bfm_core.writing import write_file

if TYPE_CHECKING:
    from bfm_tools.replay.comparison import Comparison

FORMAT_VERSION = 1
SHOWN_STRETCHES = 20


def add_parser(commands: Any) -> None:
    reporter = commands.add_parser("report", help="write an HTML page about a recording")
    replayer = commands.add_parser(
        "replay", help="run a recording's inputs through the logic again"
    )
    for parser, run in ((reporter, report), (replayer, replay)):
        parser.add_argument(
            "bag", metavar="BAG", help="a rosbag2 folder or file, or a run's folder"
        )
        parser.add_argument("--namespace", metavar="NAME", help="the robot's, if it holds several")
        parser.set_defaults(run=run)
    reporter.add_argument("--out", metavar="FILE", help=f"the page (default: BAG/{REPORT})")
    add_replace_argument(reporter)
    replayer.add_argument(
        "--model", metavar="DIR", help="for the controller (default: as recorded)"
    )
    replayer.add_argument("--json", action="store_true", help="print JSON in place of text")


def report(args: argparse.Namespace) -> int:
    from bfm_tools.bags.reader import Bag
    from bfm_tools.report.page import Report

    bag = Bag(args.bag, args.namespace)
    folder = bag.path if bag.path.is_dir() else bag.path.parent
    file = Path(args.out).expanduser() if args.out else folder / REPORT
    if file.suffix.lower() not in (".html", ".htm"):  # so that no slip overwrites a recording
        raise InputError(f"--out must name an .html file, not {file}")
    made = Report(bag)
    for finding in made.findings:
        print(_printable(finding.text))
    write_file(file, made.html().encode(errors="replace"), args.replace)
    print(f"wrote {file}")
    return 0


def replay(args: argparse.Namespace) -> int:
    from bfm_core import Model
    from bfm_tools.bags.reader import Bag
    from bfm_tools.replay.run import Replay

    bag = Bag(args.bag, args.namespace)
    done = Replay(bag, Model.load(args.model) if args.model else None)
    same_model = done.model.hash == done.recorded_hash
    if args.json:
        facts = {"version": FORMAT_VERSION, "cut_short": bool(bag.cut_files)}
        hashes = {"model": done.model.hash, "recorded_model": done.recorded_hash}
        nodes = {node: asdict(each) for node, each in done.comparisons.items()}
        print(json.dumps(facts | hashes | nodes, indent=2))
    else:
        print(f"model: {done.model.name}, {'as' if same_model else 'not as'} recorded")
        if bag.cut_files:
            print("the recording was cut short; this is all that is whole")
        for node, comparison in done.comparisons.items():
            print(*map(_printable, _lines(node, comparison)), sep="\n")
    expected = set() if same_model else {"controller"}
    if differ := [
        n for n, each in done.comparisons.items() if each.stretches and n not in expected
    ]:
        raise BfmError(f"the replay differs from the recording in: {', '.join(differ)}")
    return 0


def _lines(node: str, comparison: "Comparison") -> Iterator[str]:
    from bfm_tools.report.charts import clock

    stretches = comparison.stretches
    yield (
        f"{node}: {sum(each.commands for each in stretches)} of {comparison.compared} commands "
        f"differ, by at most {comparison.largest:.1e} rad; {comparison.skipped} more were skipped"
    )
    if comparison.from_latents:
        yield f"  {comparison.from_latents} followed the recorded latent, in place of its prompt"
    for each in stretches[:SHOWN_STRETCHES]:
        yield f"  {clock(each.start)} to {clock(each.end)}, {each.commands} commands: {each.what}"
    if len(stretches) > SHOWN_STRETCHES:
        yield f"  and {len(stretches) - SHOWN_STRETCHES} more stretches, which --json lists"
    yield from (f"  {note}" for note in comparison.notes[:SHOWN_STRETCHES])


def _printable(text: str) -> str:
    """A bag's text must not steer the terminal."""
    return "".join(letter if letter.isprintable() else " " for letter in text)
