"""A picture for each row of the table that has one."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from bfm_core.writing import atomic_write
from bfm_eval.drivers import HOLOSOMA, MODEL
from bfm_eval.results import Result, grouped, mean
from bfm_eval.rows.pushes import CURVE
from bfm_eval.rows.velocity import SHARED, WHOLE


def write_plot(name: str, result: Result, folder: Path) -> None:
    """Writes `folder/name.png`, if the row has a plot."""
    if name in _PLOTS and result.episodes:
        figure = Figure(figsize=(9, 3.4), layout="constrained")
        _PLOTS[name](figure, result)
        with atomic_write(folder / f"{name}.png", replace=True) as draft:
            figure.savefig(draft, dpi=90)


def _tracking(figure: Figure, result: Result) -> None:
    survival, error, contact = figure.subplots(1, 3)
    times = np.linspace(0, 10, 101)
    for policy, group in grouped(result.episodes, "policy").items():
        up = [mean(one["survived"] or one["seconds"] > time for one in group) for time in times]
        survival.plot(times, up, label=policy)
        error.ecdf([one["joint_error"] for one in group])
        contact.ecdf([one["contact_agreement"] for one in group])
    survival.set(xlabel="time (s)", ylabel="share not yet failed")
    error.set(xlabel="joint error (rad)", ylabel="share of windows below")
    contact.set(xlabel="foot-contact agreement", ylabel="share of windows below")
    survival.legend()


def _velocity(figure: Figure, result: Result) -> None:
    groups = grouped(result.episodes, "policy", "range")
    labels = ("vx (m/s)", "vy (m/s)", "yaw rate (rad/s)")
    for part, (axes, label) in enumerate(zip(figure.subplots(1, 3), labels, strict=True)):
        axes.axline((0, 0), slope=1, color="0.8", zorder=0)
        for policy, span in ((MODEL, WHOLE), (HOLOSOMA, SHARED)):
            if group := groups.get((policy, span)):
                points = np.array([(one["command"], one["measured"]) for one in group])
                axes.scatter(*points[:, :, part].T, s=12, label=policy)
        axes.set(xlabel=f"commanded {label}", ylabel="measured")
    axes.legend()


def _goals(figure: Figure, result: Result) -> None:
    axes = figure.subplots()
    errors = sorted(one["joint_error"] for one in result.episodes if not one["fell"])
    axes.bar(range(1, len(errors) + 1), errors)
    axes.axhline(0.15, color="0.3")
    axes.set(xlabel="poses held without a fall, by error", ylabel="joint error (rad)")


def _rewards(figure: Figure, result: Result) -> None:
    figure.set_figheight(4.5)
    axes = figure.subplots()
    tasks = [one["task"] for one in result.episodes]
    axes.bar(tasks, [one["return"] for one in result.episodes], label="the task's prompt")
    standing = [one["standing_return"] for one in result.episodes]
    axes.scatter(tasks, standing, color="black", marker="_", label="the standing prompt")
    axes.tick_params("x", rotation=90, labelsize=8)
    axes.set(ylabel="return in 500 steps", ylim=(0, 500))
    figure.legend(loc="outside upper center", ncols=2)


def _pushes(figure: Figure, result: Result) -> None:
    lines = [line for line in result.summary if line["set"] == CURVE] or result.summary
    for axes, gait in zip(figure.subplots(1, 2), ("standing", "walking"), strict=True):
        for policy, curve in grouped(lines, "policy").items():
            points = [(line["speed"], line[gait]) for line in curve]
            axes.plot(*np.transpose(points), marker="o", label=policy)
        axes.set(title=gait, xlabel="push (m/s)", ylabel="share that stay up", ylim=(-0.03, 1.03))
    axes.legend()


def _latent_map(figure: Figure, result: Result) -> None:
    figure.set_size_inches(12, 3.6)
    for first, axes in zip((0, 2, 4), figure.subplots(1, 3), strict=True):
        for kind, group in grouped(result.episodes, "kind").items():
            x, y = np.array([one["position"][first : first + 2] for one in group]).T
            axes.scatter(x, y, s=5, linewidths=0, label=kind)
        axes.set(xticks=[], yticks=[], xlabel=f"axis {first + 1}", ylabel=f"axis {first + 2}")
    axes.legend(loc="center left", bbox_to_anchor=(1, 0.5), markerscale=3, frameon=False)


_PLOTS: dict[str, Callable[[Figure, Result], None]] = {
    "tracking": _tracking,
    "held-out": _tracking,
    "velocity": _velocity,
    "goals": _goals,
    "rewards": _rewards,
    "pushes": _pushes,
    "latent-map": _latent_map,
}
