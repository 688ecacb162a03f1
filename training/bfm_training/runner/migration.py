"""Opens what release 0.1 stored: version 1 of the settings, and version 2 of the checkpoint."""

from collections.abc import Callable, Mapping
from typing import Any

import torch

from bfm_core import InputError
from bfm_training.env.randomisation import EXACT, NOMINAL, Randomisation
from bfm_training.mdp.terminations import NEVER_TOPPLED
from bfm_training.sections import as_dict

_SPEED, _INTERVAL = "task.events.push.speed", "task.events.push.interval"
_RANDOMISATION = {"full": Randomisation(), "nominal": NOMINAL, "none": EXACT}
_PENALTIES = ("action_rate", "joint_limits", "contact", "foot_tilt", "ankle_roll", "slip")
_LEARNERS = ("forward", "backward", "actor", "critic", "discriminator")
_PROMPTING = ("tracking_share", "in_step_share", "tracking_steps", "latent_steps")


def _mean(pair: Any) -> float:
    low, high = pair.strip("[]() ").replace(",", " ").split() if isinstance(pair, str) else pair
    return (float(low) + float(high)) / 2


# Each old name's new one, with any change of its value.
_SETTINGS: dict[str, dict[str, str | tuple[str, Callable[[Any], Any]]]] = {
    "track": {
        "ppo.trace": "ppo.gae_lambda",
        "ppo.critic_rate": "ppo.critic_lr",
        "task.randomisation": (
            "task.randomisation",
            lambda old: old if isinstance(old, Mapping) else as_dict(_RANDOMISATION[old]),
        ),
        "task.push_speed": (_SPEED, lambda most: (0, most)),
        "task.push_steps": _INTERVAL,
        **{f"task.{name}": f"task.command.{name}" for name in ("episode_steps", "stand_share")},
    },
    "fb-cpr": {
        "randomisation": "task.randomisation",
        "episodes.steps": "task.command.episode_steps",
        "episodes.fallen_share": "task.resets.drop.share",
        "episodes.push_steps": (_INTERVAL, _mean),
        "episodes.push_speed": (_SPEED, lambda most: (0, most)),
        "episodes.push_spin": "task.events.push.spin",
        "fine_tuning.actor_rate": "fine_tuning.actor_lr",
        **{f"episodes.{name}": f"task.command.{name}" for name in _PROMPTING},
        **{f"learning.{name}_rate": f"learning.{name}_lr" for name in _LEARNERS},
        **{
            f"episodes.penalties.{name}": (f"task.rewards.{name}.weight", lambda old: -float(old))
            for name in _PENALTIES
        },
    },
    "inpainting": {"push_speed": (_SPEED, lambda most: (0, most))},
    "tokens": {
        "push_seconds": (_INTERVAL, lambda seconds: 10 * float(seconds)),
        "push_speed": (_SPEED, lambda most: (float(most) / 3, most)),
        **{"strolls": "walks", "stroll_seconds": "walk_seconds", "most_doubt": "input_noise"},
        **{"tokeniser_rate": "tokeniser_lr", "rate": "lr"},
    },
    "adapter": {
        **{"warm_up_rate": "warm_up_lr", "most_doubt": "input_noise"},
        **{"rate": "ppo.max_lr", "epochs": "ppo.epochs"},
    },
}
# What was no setting then, and has another default now.
FORMERLY: dict[str, dict[str, Any]] = {
    "distill": {"physics_steps": 4, "replays": 4},
    "refine": {"physics_steps": 4, "ppo.epochs": 2, "ppo.critic_lr": 5e-4},
    "fb-cpr": {
        **{"physics_steps": 4, "walk_share": 0, "look_ahead": False, "sizes.velocity_gain": 1},
        "learning": dict.fromkeys(("sparse_share", "mismatched_share", "fall", "smoothness"), 0),
        "learning.optimiser": "adam",
        "task.terminations.fall": NEVER_TOPPLED,
    },
}


def migrated_settings(algorithm: str, values: Mapping[Any, Any]) -> dict[Any, Any]:
    """Nested or dotted, as `sections.changed` takes them."""
    values, moved = dict(values), {}
    for old, new in _SETTINGS.get(algorithm, {}).items():
        name, convert = (new, None) if isinstance(new, str) else new
        for rest, value in _taken(values, old).items():
            try:
                moved[name + rest] = convert(value) if convert and not rest else value
            except (KeyError, TypeError, ValueError):
                raise InputError(f"{old} cannot be {str(value)[:60]!r}") from None
    return values | moved


def _taken(values: dict[Any, Any], name: str) -> dict[str, Any]:
    """Removes a setting or a section, and gives its values by what follows its name."""
    found = {}
    for key in list(values):
        text = str(key).replace("-", "_")
        if f"{text}.".startswith(f"{name}."):
            found[text.removeprefix(name)] = values.pop(key)
        elif name.startswith(f"{text}.") and isinstance(values[key], Mapping):
            values[key] = dict(values[key])
            found |= _taken(values[key], name.removeprefix(f"{text}."))
            if not values[key]:
                del values[key]
    return found


def released_inputs(checkpoint: dict[str, Any]) -> list[Any]:
    """The values of an algorithm's `inputs`, which were parts of their own."""
    return [part["value"] for part in checkpoint["parts"].values() if list(part) == ["value"]]


def migrated_parts(name: str, old: dict[str, Any], algorithm: Any) -> dict[str, Any]:
    """What version 2 did not hold keeps the value that the algorithm began with."""
    new = algorithm.state_dict()
    if name in _PARTS:
        _PARTS[name](old, new, algorithm)
    return new | old


def _renamed(state: dict[str, Any], **names: str | None) -> dict[str, Any]:
    """Each keyword is an old key, and None drops it."""
    return {to: value for key, value in state.items() if (to := names.get(key, key))}


def _move_robots(old: dict[str, Any], env: dict[str, Any], history: Any = None) -> None:
    env["robots"] |= _renamed(old.pop("robots"), random="rng", _offsets="offsets")
    if history:
        frames = torch.cat([history.pop("_frames"), history.pop("_mean")[:, None]], dim=1)
        env["history"] = history | {"frames": frames, "fresh": history.pop("_fresh")[:, 0]}


def _student(old: dict[str, Any], new: dict[str, Any], algorithm: Any) -> None:
    del old["environment"], old["collector"]  # they point into references that are not made now
    old["ema"] = old.pop("average")
    if "critic" in old:
        old["critic"] = _renamed(old["critic"], mean=None, scale=None)  # the encoder's
    if replay := old.get("replay"):
        stored, columns = replay.pop("stored"), _renamed(replay, observation="policy", z="latent")
        old["replay"] = {"stored": stored, "columns": columns}


def _track(old: dict[str, Any], new: dict[str, Any], algorithm: Any) -> None:
    task, env, tolerances = old.pop("task"), new["env"], old.pop("tolerances")
    _move_robots(task, env)
    first, last, position, lead = (
        task["playheads"][k] for k in ("first", "last", "position", "lead")
    )
    env["command"] = {
        "sampler": _renamed(old.pop("sampler"), falls="failures", error="errors"),
        "frames": position.clamp(first, last),
        **{"position": position, "lead": lead, "steps_left": task["_end"] - position},
        "drift": task["_drift"],
    }
    env["history"]["frames"][:], env["history"]["fresh"][:] = task["senses"][:, None], False
    env["_observed"] = {"policy": task["senses"]}
    base = algorithm.env.base_tolerances.cpu()[: len(tolerances["values"])]
    env["tolerances"][: len(base)] = tolerances["values"] / base
    new["mean_errors"][: len(base)] = tolerances["_mean_errors"] / base
    old["ema"], old["optimiser"] = old.pop("average"), old.pop("actor_optimiser")


def _fb_cpr(old: dict[str, Any], new: dict[str, Any], algorithm: Any) -> None:
    task, env, progress = old.pop("playground"), new["env"], old.pop("progress")
    wiring = task.pop("_wiring")
    _move_robots(task, env, wiring.get("_history"))
    env["_observed"], env["memory"] = {"policy": task["_observation"]}, {"action": task["_action"]}
    if "_frames" in wiring:
        env["memory"]["past"] = wiring["_frames"]
    env["command"]["sampler"]["errors"] = old.pop("motions")["distances"]
    env["command"] |= _renamed(task, _z="z", _frames="frames", _episode_left="steps_left")
    new["updates"] = progress["updates"]
    new["agent"] = {
        "networks": old.pop("networks"),
        "optimisers": {name: old.pop(f"{name} optimiser") for name in _LEARNERS[:3]}
        | {name: old.pop(f"{name} optimiser") for name in ("critics", "discriminator")},
        "recent_latents": progress["agent.recent_latents"],
    }


def _inpainting(old: dict[str, Any], new: dict[str, Any], algorithm: Any) -> None:
    task, env, replay = old.pop("rollouts"), new["env"], old.pop("replay")
    _move_robots(task, env, task.pop("history"))
    masks = task.pop("masks")
    env["command"] |= _renamed(masks, frame="frames") | {
        "steps_left": masks["_end"] - masks["frame"]
    }
    env["command"] |= _renamed(task, _last="last", _before="before", _guided="guided")
    columns = _renamed(replay["_replay"], senses="proprio")
    new["replay"] = {"stored": replay["_stored"], "columns": columns}


def _adapter(old: dict[str, Any], new: dict[str, Any], algorithm: Any) -> None:
    rollouts = old.pop("rollouts")
    frozen, recording = rollouts["_troupe"], rollouts.get("_shown") or rollouts["_recording"]
    _move_robots(frozen, new["env"], frozen["_history"])
    new["env"]["episode_length"] = frozen["age"]
    new["recording"] = _renamed(
        recording, _senses="_proprio", _told="_prompts", _worthy="_loss_mask"
    )
    new["recording"]["_written"] = int(recording["_written"])
    new["rng"], new["host_rng"] = rollouts["_random"], rollouts["_rng"]


def _tokens(old: dict[str, Any], new: dict[str, Any], algorithm: Any) -> None:
    rollouts, env = old["rollouts"], new["env"]
    _adapter(old, new, algorithm)
    playlist = _renamed(rollouts["_playlist"], _at="frames", _group="_activity", _left="steps_left")
    env["command"] |= playlist | rollouts["library"]
    env["robots"]["steps_since_push"], new["codes"] = (
        5 * rollouts["_since_push"],
        rollouts["_codes"],
    )


_PARTS = {"distill": _student, "refine": _student, "track": _track, "fb-cpr": _fb_cpr}
_PARTS |= {"inpainting": _inpainting, "tokens": _tokens, "adapter": _adapter}
