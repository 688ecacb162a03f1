"""`bfm motion check` and `bfm motion convert`."""

import argparse
import json
import sys
from pathlib import Path

from bfm_cli.arguments import add_replace_argument
from bfm_core.errors import BfmError, InputError
from bfm_motion.flags import add_reader_flags, reader_options


def add_parser(commands: argparse._SubParsersAction) -> None:
    parser = commands.add_parser("motion", help="inspect, repair and retarget motions")
    actions = parser.add_subparsers(metavar="ACTION", required=True)

    parser = actions.add_parser("check", help="report defects, and whether the model survives it")
    parser.add_argument("file", type=Path, metavar="FILE", help="a motion file or a recorded bag")
    parser.add_argument("--json", action="store_true", help="print the report as JSON")
    parser.add_argument("--sheet", type=Path, metavar="PNG", help="also draw a contact sheet")
    parser.add_argument("--video", type=Path, metavar="MP4", help="also render a video")
    parser.add_argument("--model", metavar="DIR", help="bundle to simulate (default: shipped)")
    parser.add_argument("--scene", default="floor", help="floor (the default), stairs or box")
    parser.add_argument("--no-simulation", action="store_true", help="only measure the file")
    parser.add_argument("--strict", action="store_true", help="exit 1 on a defect or a fall")
    add_replace_argument(parser)
    add_reader_flags(parser)
    parser.set_defaults(run=check)

    parser = actions.add_parser("convert", help="repair or retarget a file or a folder of them")
    parser.add_argument("file", type=Path, metavar="FILE", help="a motion file, bag or folder")
    parser.add_argument("out", type=Path, metavar="OUT", help="a .bfm, .csv or .npz, or a folder")
    parser.add_argument(
        "--format", choices=("bfm", "csv", "mjlab"), help="default: by OUT's ending, else bfm"
    )
    parser.add_argument("--out-fps", type=float, help="resample (default: as read; 30 for CSV)")
    parser.add_argument("--start", type=float, default=0.0, help="drop what is before this second")
    parser.add_argument("--end", type=float, help="drop what is after this second")
    parser.add_argument("--mirror", action="store_true", help="exchange left and right")
    parser.add_argument("--no-repair", action="store_true", help="keep any defects")
    parser.add_argument("--jobs", type=int, help="processes for a folder (default: one a core)")
    add_replace_argument(parser)
    add_reader_flags(parser)
    parser.set_defaults(run=convert)


def check(args: argparse.Namespace) -> int:
    from bfm_core import Model
    from bfm_core.motion.loading import read_motion
    from bfm_core.world import FLAT, WORLDS
    from bfm_motion import pictures
    from bfm_motion.checking import MotionReport, simulate
    from bfm_motion.defects import find_defects

    if not (world := {"floor": FLAT, **WORLDS}.get(args.scene)):
        raise InputError(f"a motion is checked in the scene floor, {' or '.join(WORLDS)}")
    reading = read_motion(args.file, reader_options(args))
    for path, suffixes in ((args.sheet, (".png", ".jpg")), (args.video, (".mp4",))):
        if path:
            pictures.check_picture_path(path, suffixes, args.replace)
    model = None if args.no_simulation else Model.load(args.model)
    simulation = simulate(model, reading.motion, world) if model else None
    report = MotionReport(reading, find_defects(reading.motion), simulation)
    print(json.dumps(report.as_dict(), indent=2) if args.json else report.as_text(), flush=True)
    if args.sheet:
        pictures.write_sheet(reading.motion, args.sheet, args.replace)
    if args.video:
        pictures.write_video(reading.motion, args.video, args.replace)
    return 1 if args.strict and not report.ok else 0


def convert(args: argparse.Namespace) -> int:
    from tqdm import tqdm

    from bfm_core.motion.files import is_bag
    from bfm_motion.batch import for_each
    from bfm_motion.conversion import Conversion, file_paths, folder_paths

    conversion = Conversion(
        options=reader_options(args),
        format=args.format,
        out_fps=args.out_fps,
        start=args.start,
        end=args.end,
        mirror=args.mirror,
        repair=not args.no_repair,
        replace=args.replace,
    )
    if not args.file.is_dir() or is_bag(args.file) or is_bag(args.file / "bag"):
        print(conversion.convert(file_paths(args.file, args.out, args.format or "bfm")))
        return 0
    pairs = folder_paths(args.file, args.out, args.format or "bfm")
    errors = []
    for _, result in for_each(conversion.convert, pairs, args.jobs):
        if isinstance(result, BfmError):
            errors.append(result)
        else:
            tqdm.write(result)
    for error in errors:
        print(f"not converted: {error}", file=sys.stderr)
    print(f"converted {len(pairs) - len(errors)} of {len(pairs)} files into {args.out}")
    if len(errors) == len(pairs) and all(isinstance(error, InputError) for error in errors):
        return 2
    return 1 if errors else 0
