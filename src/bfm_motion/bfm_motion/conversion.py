"""`motion convert`: read, trim, resample, repair, mirror and write."""

from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

from bfm_core.errors import InputError, about
from bfm_core.motion.files import uncompressed_name
from bfm_core.motion.loading import read_motion
from bfm_core.motion.options import ReadOptions
from bfm_core.motion.rates import checked_fps
from bfm_core.motion.writers import SUFFIXES, format_of, write_motion
from bfm_core.writing import check_destination
from bfm_motion.batch import find_motion_files
from bfm_motion.defects import find_defects
from bfm_motion.readers.raw import USUAL_FPS
from bfm_motion.readers.timing import rates_beside
from bfm_motion.repair import repair


@dataclass(frozen=True)
class Conversion:
    """What to do to each file. Times are in seconds of the source."""

    options: ReadOptions = field(default_factory=ReadOptions)
    format: str | None = None
    out_fps: float | None = None
    start: float = 0.0
    end: float | None = None
    mirror: bool = False
    repair: bool = True
    replace: bool = False

    def __post_init__(self) -> None:
        if self.out_fps is not None:
            checked_fps(self.out_fps)

    def convert(self, paths: tuple[Path, Path]) -> str:
        """Convert a source to its destination, and say what was found and done."""
        source, out = paths
        out_format = self.format or format_of(out)
        if out.resolve() == source.resolve():
            raise InputError(f"{out} is the source itself. Choose another name, to keep it.")
        check_destination(out, self.replace)
        reading = read_motion(source, self.options)
        with about(source):
            motion = reading.motion.trimmed(self.start, self.end)
        lines = reading.describe().splitlines()
        # A CSV stores no rate, so it is written at the one that it will be read at.
        implied = min(rates_beside(out), default=USUAL_FPS) if out_format == "csv" else None
        motion = motion.resampled(self.out_fps or implied or motion.fps)
        if self.repair:
            motion, found = repair(motion)
            left = find_defects(motion).names
            lines += _listing("repaired", [name for name in found.names if name not in left])
            lines += _listing("could not repair", left)
        write_motion(motion.mirrored() if self.mirror else motion, out, out_format, self.replace)
        if implied and motion.fps != implied:
            lines.append(f"a CSV stores no rate: read it with --fps {motion.fps:g}")
        heading = f"{source} -> {out}: {motion.duration:.2f} s at {motion.fps:g} fps"
        return "\n  ".join([heading, *lines])


def file_paths(source: Path, out: Path, out_format: str) -> tuple[Path, Path]:
    """A file with its destination, which keeps the file's name if `out` is a folder."""
    if out.is_dir():
        out = out / (uncompressed_name(source).stem + SUFFIXES[out_format])
    return source, out


def folder_paths(folder: Path, out: Path, out_format: str) -> list[tuple[Path, Path]]:
    """Each motion file under a folder, with its place in the same tree under `out`."""
    if out.is_file() or out.resolve() == folder.resolve():
        raise InputError(f"{out} must be a folder other than the source. Choose another.")
    inside = out.resolve().is_relative_to(folder.resolve())
    sources = [
        path
        for path in find_motion_files(folder)
        if not (inside and path.resolve().is_relative_to(out.resolve()))
    ]
    stems = [uncompressed_name(path.relative_to(folder)).with_suffix("") for path in sources]
    uses = Counter(stems)
    # `walk.csv` and `walk.bvh` keep their endings, so that neither overwrites the other.
    names = [
        stem if uses[stem] == 1 else path.relative_to(folder)
        for path, stem in zip(sources, stems, strict=True)
    ]
    suffix = SUFFIXES[out_format]
    return [(path, out / f"{name}{suffix}") for path, name in zip(sources, names, strict=True)]


def _listing(label: str, defects: list[str]) -> list[str]:
    return [f"{label}: {', '.join(defects).replace('_', ' ')}"] if defects else []
