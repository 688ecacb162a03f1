"""The benchmark table: its rows by name, and running them."""

import json
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import asdict, dataclass, field
from pathlib import Path

from bfm_core import InputError
from bfm_core.errors import UnsupportedPromptError
from bfm_core.writing import check_destination, write_file
from bfm_eval.bench import Bench, EvalSettings
from bfm_eval.generative import row as generative
from bfm_eval.results import Record, Result, SkippedError, as_text
from bfm_eval.rows import (
    adapt,
    basics,
    blows,
    get_up,
    goals,
    intent,
    latent_map,
    loads,
    lowering,
    objects,
    preview,
    pushes,
    repertoire,
    rewards,
    safety,
    speed,
    standing,
    switches,
    terrain,
    tracking,
    velocity,
)

FORMAT_VERSION = 1


def _isaac_lab(bench: Bench) -> Result:
    from bfm_eval.rows.simulators import isaac_lab  # needs torch

    return isaac_lab(bench)


ROWS: dict[str, Callable[[Bench], Result]] = {
    "tracking": tracking.lafan,
    "bumps": tracking.on_bumps,
    "closed-loop": tracking.closed_loop,
    "held-out": tracking.held_out,
    "velocity": velocity.velocity,
    "goals": goals.goals,
    "rewards": rewards.rewards,
    "repertoire": repertoire.repertoire,
    "preview": preview.previews,
    "pushes": pushes.pushes,
    "blows": blows.blows,
    "loads": loads.loads,
    "get-up": get_up.get_up,
    "standing": standing.standing,
    "switches": switches.switches,
    "random-latents": switches.random_latents,
    "adapt": adapt.adapt,
    "speed": speed.speed,
    "latent-map": latent_map.latent_map,
    "safety": safety.safety,
    "intent": intent.intent,
    "terrain": terrain.terrain,
    "lowering": lowering.lowering,
    "live": generative.joined(*generative.LIVE),
    "generative": generative.joined(*generative.INPAINTING, *generative.TOKENS),
    "inpainting": generative.joined(*generative.INPAINTING),
    "tokens": generative.joined(*generative.TOKENS),
    "diffusion": generative.joined(*generative.DIFFUSION),
    "basics": basics.basics,
    "objects": objects.objects,
    "isaaclab": _isaac_lab,
}
# Those after it are halves of it, take hours, are for young models, or need their own install.
_USUAL_ROWS = list(ROWS)[: list(ROWS).index("generative") + 1]


@dataclass
class EvalReport:
    """The results of some rows for one model."""

    model_hash: str
    settings: EvalSettings
    rows: dict[str, Result] = field(default_factory=dict)

    @property
    def missed(self) -> list[str]:
        """The rows with a target that was not met."""
        return [
            name
            for name, result in self.rows.items()
            if any(check.met is False for check in result.checks)
        ]

    def as_text(self, *names: str) -> str:
        """The named rows, or all."""
        return "\n".join(as_text(name, self.rows[name]) for name in names or self.rows)

    @staticmethod
    def check_folder(folder: Path, replace: bool) -> None:
        """Refuses a folder in which `save` would replace something, or could not write."""
        for name in ("eval.json", "eval.txt", *(f"{row}.png" for row in ROWS)):
            check_destination(folder / name, replace)

    def save(self, folder: Path, newest: str) -> None:
        """Writes eval.txt and eval.json, and the plot of the newest row."""
        from bfm_eval.plots import write_plot  # matplotlib is slow to import

        text = f"model {self.model_hash}\n\n{self.as_text()}"
        write_file(folder / "eval.json", f"{self.as_json()}\n".encode(), replace=True)
        write_file(folder / "eval.txt", text.encode(), replace=True)
        write_plot(newest, self.rows[newest], folder)

    def as_json(self) -> str:
        content: Record = {"format_version": FORMAT_VERSION, **asdict(self)}
        for name, result in self.rows.items():
            checks = [{**asdict(check), "met": check.met} for check in result.checks]
            content["rows"][name]["checks"] = checks
        return json.dumps(content, indent=1, default=str)


def evaluate(
    settings: EvalSettings,
    rows: Sequence[str] = (),
    after_row: Callable[[str, EvalReport], None] | None = None,
) -> EvalReport:
    """Runs the named rows, or the usual ones. `after_row` sees the report whenever it grows."""
    if unknown := [name for name in rows if name not in ROWS]:
        raise InputError(f"there is no row {unknown[0]!r}; the rows are {', '.join(ROWS)}")
    with closing(Bench(settings)) as bench:
        report = EvalReport(bench.model.hash, settings)
        for name in dict.fromkeys(rows or _USUAL_ROWS):
            start = bench.cpu_seconds()
            try:
                result = ROWS[name](bench)
            except (SkippedError, UnsupportedPromptError) as reason:
                result = Result(skipped=str(reason))
            result.cpu_seconds = bench.cpu_seconds() - start
            report.rows[name] = result
            if after_row:
                after_row(name, report)
    return report
