"""One model's proven latents for the skills, and the cues that a plan needs from them.

A take is looked for in the bundle's skills.npz, then in the cache. One that is in neither, as
after a change of model, is made and proven on the spot.
"""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from itertools import count

import numpy as np

from bfm_core import Model, Motion
from bfm_core.arrays import Array
from bfm_core.errors import BfmError, InputError
from bfm_core.folders import cache_folder
from bfm_core.generative.parts import has_part
from bfm_core.generative.tokens import Generator, layout
from bfm_core.model.bundle import SKILLS
from bfm_core.robot import CONTROL_RATE
from bfm_planner.plan import Move, Perform, Step, move_time
from bfm_planner.pose_controller import cruising_velocity
from bfm_planner.skills.catalogue import Catalogue, Skill
from bfm_planner.skills.cues import LEAD_OUT, Cue
from bfm_planner.skills.proof import likeness, prove
from bfm_planner.skills.sources import fingerprint, make_take, reference
from bfm_planner.skills.store import Entry, as_stored, read_entries, write_entries
from bfm_planner.skills.takes import Take

_LONGEST_TRIAL, _WALKING_TRIAL = 20.0, 5.0  # s of a lengthened skill, and of one laid over a walk
_WIND_DOWN = 0.8  # s from wherever an improvisation has got to
_WALK_MARGIN = 1.2  # a skill during a walk is kept up for this many times the reckoned time


class Library:
    def __init__(self, model: Model) -> None:
        self.model = model
        self._entries = read_entries(model.folder / SKILLS)
        self._seeds = count()  # so that no two improvisations are alike

    def stored(self, skill: Skill, side: str | None) -> Entry | None:
        key = fingerprint(self.model, skill, side)
        if key not in self._entries:
            self._entries |= read_entries(cache_folder() / "skills" / f"{key}.npz")
        return self._entries.get(key)

    def entry(self, skill: Skill, side: str | None) -> Entry:
        if not (entry := self.stored(skill, side)):
            key = fingerprint(self.model, skill, side)
            entry = self._entries[key] = make_entry(self.model, skill, side)[0]
            with suppress(BfmError):  # without a cache it is only slower
                write_entries(cache_folder() / "skills" / f"{key}.npz", {key: entry})
        return entry

    def cues(self, steps: list[Step], skills: Catalogue) -> list[Cue | None]:
        """One for each step that has a skill. Raises InputError if any would fall."""
        made = {step: self._cue(step, skills) for step in dict.fromkeys(steps)}
        cues = (made[step] for step in steps)
        return [
            replace(cue, seed=next(self._seeds)) if cue and cue.text is not None else cue
            for cue in cues
        ]

    def _cue(self, step: Step, skills: Catalogue) -> Cue | None:
        if isinstance(step, Move) and step.during:
            wanted = step.during.seconds or 0.0
            take = self._take(step.during, skills)
            take = take.lasting(wanted or max(_WALK_MARGIN * move_time(step), take.seconds))
            blend = max(take.blend, LEAD_OUT)
            cue = Cue(take.latents, wanted or take.seconds, blend, blend)
            return self._proven(step, cue, _WALKING_TRIAL, cruising_velocity(step))
        if not isinstance(step, Perform):
            return None
        if improvised := self._improvised(step, skills[step.skill]):
            return improvised
        cue = cue_for(skills[step.skill], self._take(step, skills), step.seconds)
        if step.during:
            assert cue.latents is not None
            arms = self._take(step.during, skills)
            seconds = max(cue.seconds, step.during.seconds or arms.seconds)
            both = arms.lasting(step.during.seconds or seconds).laid_over(
                Take(cue.latents, cue.blend_in), self.model.stand
            )
            blend_out = max(both.blend, cue.blend_out)
            cue = replace(cue, latents=both.latents, blend_in=both.blend, blend_out=blend_out)
            cue = replace(cue, seconds=max(seconds, both.seconds))
        if step.during or step.seconds:
            return self._proven(step, cue, min(cue.seconds, _LONGEST_TRIAL))
        return cue

    def _improvised(self, step: Perform, skill: Skill) -> Cue | None:
        """It answers to the robot's state, so there is no one performance to prove."""
        seconds = step.seconds or skill.seconds
        if skill.generate is None or step.during:
            return None
        if skill.source and (seconds <= skill.seconds or not has_part(self.model, layout.PART)):
            return None
        Generator(self.model, skill.generate)  # refuses what this model lacks or does not know
        return Cue(None, seconds, blend_out=_WIND_DOWN, steered=False, text=skill.generate)

    def _take(self, step: Perform, skills: Catalogue) -> Take:
        skill = skills[step.skill]
        if not skill.source:
            raise InputError(f"{skill.name} is improvised, so it goes with nothing else")
        entry = self.entry(skill, step.side or skill.side)
        if entry.failure:
            raise InputError(f"this model cannot do {step.skill}: in simulation, {entry.failure}")
        return entry.take

    def _proven(self, step: Step, cue: Cue, seconds: float, velocity: Array | None = None) -> Cue:
        if failure := prove(self.model, cue, seconds, velocity).failure:
            raise InputError(f"this model cannot {step}: in simulation, {failure}")
        return cue


def cue_for(skill: Skill, take: Take, seconds: float | None = None) -> Cue:
    if len(take.latents) == 1:
        length = seconds or skill.seconds
    elif skill.held:
        length = take.seconds + (seconds or 0.0)
    else:
        take = take.lasting(seconds) if seconds else take
        length = take.seconds
    return Cue(
        take.latents,
        length,
        take.blend,
        max(take.blend, LEAD_OUT),
        steered=False,
        held=skill.held and not seconds,
        on_floor=skill.uses == "floor",
    )


def make_entry(
    model: Model,
    skill: Skill,
    side: str | None,
    clips: Mapping[str, Motion] | None = None,
    rounds: int = 1,
) -> tuple[Entry, Array]:
    """A take with its proof, and the poses of one simulated performance."""
    motion = reference(skill, side, clips or {})
    take = as_stored(make_take(model, skill, motion))
    cue = cue_for(skill, take)
    proof = prove(model, cue, cue.seconds, rounds=rounds)
    if proof.failure or not motion:
        return Entry(take, proof.failure, None), proof.qpos
    wanted = motion.at(np.arange(len(proof.qpos)) / CONTROL_RATE)
    return Entry(take, *likeness(wanted, proof.qpos)), proof.qpos
