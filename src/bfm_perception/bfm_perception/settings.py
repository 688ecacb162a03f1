"""The perception node's parameters, which `bfm run` reads too, with no ROS."""

import os
from dataclasses import dataclass, replace

from bfm_ros.settings import setting

DEFAULT_MODEL = "google/owlvit-base-patch32"


@dataclass(frozen=True)
class Settings:
    detector_model: str = setting(DEFAULT_MODEL, "Hub name or folder of an OWL-ViT detector")
    glance_period: float = setting(4.0, "Least seconds between two unasked looks; 0 for none")

    def with_variables(self) -> "Settings":
        """A detector that is at its default is taken from BFM_DETECTOR_MODEL, if that is set."""
        named = os.environ.get("BFM_DETECTOR_MODEL", "").strip()
        is_open = self.detector_model == DEFAULT_MODEL
        return replace(self, detector_model=named) if named and is_open else self
