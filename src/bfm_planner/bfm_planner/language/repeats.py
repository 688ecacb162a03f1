"""Clauses that repeat others: "do that again", "repeat 3 times", "do this twice: ..."."""

from bfm_planner.language.clauses import EMPTY, Clause
from bfm_planner.limits import MAX_STEPS, check_count
from bfm_planner.plan import Step

_ROLES = {"repeat", "count", "again", "more", "pronoun"}


def whole_count(clause: Clause, count: float | None) -> int:
    if count is None:
        return 1
    if not (1 <= count <= MAX_STEPS and count == int(count)):
        raise clause.refusal(f"the limit for a repeat is 1 to {MAX_STEPS} whole times")
    return int(count)


class Repeats:
    """Remembers where groups of steps begin. "3 times" is three in all; "3 more times" is four."""

    def __init__(self) -> None:
        self._sentence = self._group = 0  # where the present sentence, and its last "then", began
        self._announced: tuple[int, int] | None = None  # a start and a count

    def read(self, clause: Clause, later: list[Clause], steps: list[Step]) -> bool:
        """Call for every clause. If it is a repeat, it is applied to `steps`."""
        if "." in clause.joiners:
            self.finish(steps)
        roles = clause.roles - EMPTY
        if not (roles <= _ROLES and roles - {"pronoun"}) or clause.partner:
            if "." in clause.joiners:
                self._sentence = len(steps)
            if clause.joiners & {".", "then"}:
                self._group = len(steps)
            return False
        count = whole_count(clause, clause.get("count"))
        if later and (":" in later[0].joiners or not steps) and clause.has("count"):
            if self._announced:
                raise clause.refusal("one repeat cannot hold another")
            self._announced = len(steps), count
        elif not steps:
            raise clause.refusal("there is nothing to repeat: say the steps in the same sentence")
        else:
            is_extra = clause.has("again", "more") or count == 1
            is_all = clause.has("repeat", "pronoun")
            _repeat(steps, self._sentence if is_all else self._group, count + is_extra)
        return True

    def finish(self, steps: list[Step]) -> None:
        if self._announced:
            _repeat(steps, *self._announced)
            self._announced = None


def _repeat(steps: list[Step], start: int, count: int) -> None:
    check_count(start + len(steps[start:]) * count)
    steps[start:] *= count
