"""The class that runs each architecture that a manifest can name."""

from collections.abc import Callable

from bfm_core.model.bfm_zero.model import BfmZeroModel
from bfm_core.model.bundle import Bundle
from bfm_core.model.clocked import ClockedModel
from bfm_core.model.manifest import ARCHITECTURE
from bfm_core.model.model import Model
from bfm_core.model.wrapped import TrackerModel, VelocityModel

ARCHITECTURES: dict[str, Callable[[Bundle], Model]] = {
    ARCHITECTURE: ClockedModel,
    "bfm-zero": BfmZeroModel,
    "tracker": TrackerModel,
    "velocity": VelocityModel,
}
