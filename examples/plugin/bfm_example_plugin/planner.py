"""The backend `polygon`: "5" walks round a pentagon."""

from bfm_core import InputError
from bfm_core.arrays import Array
from bfm_planner.plan import Plan, Turn, Walk
from bfm_planner.skills import Catalogue


def polygon(text: str, skills: Catalogue, image: Array | None) -> Plan:
    if not text.isdecimal() or not 3 <= int(text) <= 100:
        raise InputError("give the number of sides, from 3 to 100")
    return Plan([Walk(forward=1.0, left=0.0), Turn(360 / int(text))] * int(text))
