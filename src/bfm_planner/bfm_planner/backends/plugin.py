"""A backend from another package, under the entry point `bfm.planners`."""

from dataclasses import replace

from bfm_core.arrays import Array
from bfm_core.errors import BfmError, InputError
from bfm_core.plugins import Registry
from bfm_planner.backends.plan_schema import read_step
from bfm_planner.limits import check_plan
from bfm_planner.plan import Plan
from bfm_planner.skills import Catalogue


class PluginBackend:
    """The entry point is a function like `plan`. Its plan is checked as a language model's is."""

    def __init__(self, name: str) -> None:
        backends = Registry("bfm.planners")
        if name not in backends:
            installed = ", ".join(backends) or "none"
            raise InputError(f"there is no planner backend {name!r}; installed: {installed}")
        self._name, self._plan = name, backends[name]

    def plan(self, text: str, skills: Catalogue, image: Array | None = None) -> Plan:
        try:
            plan = self._plan(text, skills, image)
            steps = [read_step(step) for step in plan.as_json()["steps"]]
        except BfmError:
            raise
        except Exception as error:
            raise BfmError(f"the planner backend {self._name!r} failed: {error!r}") from error
        return check_plan(replace(plan, steps=steps), skills)
