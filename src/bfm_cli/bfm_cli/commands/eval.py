"""`bfm eval`: measures a model against its targets and the baselines."""

import argparse
import os
import sys
from pathlib import Path

from bfm_cli.arguments import add_replace_argument
from bfm_core.errors import BfmError, InputError

_ROWS = (
    "tracking, bumps, closed-loop, held-out, velocity, goals, rewards, repertoire, preview, "
    "pushes, blows, loads, get-up, standing, switches, random-latents, adapt, speed, latent-map, "
    "safety, intent, terrain, lowering, live, generative, inpainting, tokens, diffusion, basics, "
    "objects, isaaclab"
)


def add_parser(commands: argparse._SubParsersAction) -> None:
    parser = commands.add_parser(
        "eval",
        help="measure a model in simulation",
        description="Measure a model in simulation. A row whose data is not given is skipped.",
    )
    add = parser.add_argument
    add("rows", nargs="*", metavar="ROW", help=f"any of {_ROWS} (default: up to generative)")
    add("--model", type=Path, metavar="FOLDER", help="a bundle (default: the shipped one)")
    add("--baselines", type=Path, metavar="FOLDER", help="the baseline policies' ONNX files")
    add("--lafan", type=Path, metavar="FOLDER", help="LAFAN1 clips on the G1, as CSV")
    add("--dataset", type=Path, metavar="FOLDER", help="a data set built by `bfm dataset`")
    add("--clips", type=Path, metavar="FOLDER", help="motion files to preview and play")
    add("--mode-machine", type=int, metavar="N", help="the G1's type (default: the bundle's)")
    add("--hands", choices=("rubber", "dex3"), help="its hands (default: the bundle's)")
    add("--quick", action="store_true", help="a small sample of each row")
    add("--noisy", action="store_true", help="noise and delay also where baselines are compared")
    add("--seed", type=int, default=0, help="for noise and every random choice (default: 0)")
    add("--jobs", type=int, default=1, metavar="N", help="processes; 0 uses every core")
    add("--out", type=Path, metavar="DIR", help="write eval.txt, eval.json and plots here")
    add("--json", action="store_true", help="print JSON in place of text")
    add("--check", action="store_true", help="exit 1 if a target is missed")
    add_replace_argument(parser)
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> int:
    from bfm_eval import EvalReport, EvalSettings, evaluate

    if args.seed < 0 or args.jobs < 0:
        raise InputError("--seed and --jobs must not be negative")
    cores = os.cpu_count() or 1
    folders = (args.model, args.baselines, args.lafan, args.dataset)
    jobs, robot = min(args.jobs or cores, cores), (args.mode_machine, args.hands)
    settings = EvalSettings(*folders, args.quick, args.noisy, args.seed, jobs, *robot, args.clips)
    if args.out:
        EvalReport.check_folder(args.out, args.replace)

    def after_row(name: str, report: EvalReport) -> None:
        print(report.as_text(name), file=sys.stderr if args.json else sys.stdout, flush=True)
        if args.out:
            report.save(args.out, name)

    report = evaluate(settings, args.rows, after_row)
    if args.json:
        print(report.as_json())
    if args.rows and all(result.skipped for result in report.rows.values()):
        raise InputError(f"nothing was measured: {report.rows[args.rows[0]].skipped}")
    if args.check and report.missed:
        raise BfmError(f"targets were missed in: {', '.join(report.missed)}")
    return 0
