"""A measured figure beside its target."""

from typing import NamedTuple

from bfm_eval.results import RELATIONS


class Figure(NamedTuple):
    measure: str
    value: float
    relation: str = ""  # empty if it has no target
    limit: float = 0.0

    @property
    def met(self) -> bool | None:
        return bool(RELATIONS[self.relation](self.value, self.limit)) if self.relation else None

    def __str__(self) -> str:
        verdict = {True: "met", False: "MISSED", None: ""}[self.met]
        target = f"  (target {self.relation} {self.limit:.4g})" if self.relation else ""
        return f"  {verdict:6}  {self.measure}: {self.value:.4g}{target}"
