"""The finished model that a generative part is trained on top of."""

import shutil
from pathlib import Path

from bfm_core import Model
from bfm_core.model.bundle import bundle_folder
from bfm_training.networks.graphs import load_networks
from bfm_training.runner.distributed import DistributedContext


class FrozenModel:
    """The bundle of `--from`, or else the shipped one, with its networks frozen."""

    def __init__(self, start_from: str | None, dist: DistributedContext) -> None:
        self.model = Model.load(bundle_folder(start_from))
        actor, self.encoder = load_networks(self.model.folder)
        self.actor = actor.to(dist.device).requires_grad_(False)

    def copy_to(self, folder: Path) -> None:
        """With the parts that it already has."""
        shutil.copytree(self.model.folder, folder, dirs_exist_ok=True)
