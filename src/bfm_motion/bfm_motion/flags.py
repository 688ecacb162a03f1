"""The reader options as command-line flags, for every command that takes a motion file."""

import argparse
import sys
from dataclasses import fields
from pathlib import Path

from bfm_core.motion.loading import read_motion
from bfm_core.motion.motion import Motion
from bfm_core.motion.options import CHOICES, ReadOptions, flag_of

_HELP = {
    "quat_order": "order of the root quaternion",
    "joint_order": "order of the joints: the first two have 29, the others 23",
    "length_unit": "unit of the root position",
    "angle_unit": "unit of the joint angles",
    "up_axis": "vertical axis",
}


def add_reader_flags(parser: argparse.ArgumentParser) -> None:
    """Add the flags that override what is detected about a motion file."""
    group = parser.add_argument_group("reading the motion (default: detect)")
    group.add_argument("--fps", type=float, help="frame rate at which the file was recorded")
    for option, choices in CHOICES.items():
        group.add_argument(flag_of(option), choices=choices, help=_HELP[option])
    group.add_argument("--clip", metavar="NAME", help="one of a file's clips or a bag's robots")
    group.add_argument("--skeleton", metavar="FILE", help="an AMC's ASF, or a joint mapping")


def reader_options(args: argparse.Namespace) -> ReadOptions:
    """The options that the parsed flags state."""
    return ReadOptions(**{field.name: getattr(args, field.name) for field in fields(ReadOptions)})


def load_with_flags(path: str | Path, args: argparse.Namespace) -> Motion:
    """Read a motion, and tell on standard error what was detected and what was assumed."""
    reading = read_motion(path, reader_options(args))
    print(reading.describe(), file=sys.stderr)
    return reading.motion
