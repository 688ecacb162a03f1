"""`bfm plan`: show what a sentence would make the robot do."""

import argparse
import json
from typing import Any

from bfm_core.arrays import Array
from bfm_core.errors import InputError


def add_parser(commands: Any) -> None:
    parser = commands.add_parser("plan", help="show the plan for a sentence, without moving")
    parser.add_argument("text", nargs="+", metavar="TEXT")
    parser.add_argument("--json", action="store_true", help='print {"steps": [...]}')
    parser.add_argument("--image", metavar="FILE", help="a picture for a vision-language server")
    parser.add_argument("--model", default="", metavar="DIR", help="bundle (default: shipped)")
    parser.set_defaults(run=plan)


def plan(args: argparse.Namespace) -> int:
    from bfm_planner.planning import SentencePlanner
    from bfm_planner.settings import Settings

    settings = Settings(model=args.model).with_variables()
    if args.image and not (settings.llm_url or settings.backend):
        raise InputError("--image is for a vision-language server: set BFM_LLM_URL")
    image = _read_image(args.image) if args.image else None
    planner = SentencePlanner(settings)
    found = planner.plan(" ".join(args.text), image)
    planner.prompts(found.steps)  # refuses what the model would fall in, as the planner would
    if args.json:
        print(json.dumps(found.as_json()))
    else:
        for number, step in enumerate(found.steps, 1):
            print(f"{number}. {step}")
        for note in found.notes:
            print(f"note: {note}")
    return 0


def _read_image(path: str) -> Array:
    import numpy as np
    from PIL import Image, ImageOps

    try:
        with Image.open(path, formats=("PNG", "JPEG", "WEBP", "BMP")) as picture:
            return np.asarray(ImageOps.exif_transpose(picture).convert("RGB"))
    except (OSError, ValueError, Image.DecompressionBombError) as error:
        raise InputError(f"cannot read the picture {path}: {error}") from None
