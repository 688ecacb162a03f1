"""Named skills. The catalogue says what each is; a library holds one model's latents for them."""

from bfm_planner.skills.catalogue import Catalogue, Skill

__all__ = ["Catalogue", "Skill"]
