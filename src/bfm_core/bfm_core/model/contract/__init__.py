"""Contracts, which say what a policy's graph takes and gives, and the actor that obeys one."""

from bfm_core.model.contract.actor import Actor, ActorMemory
from bfm_core.model.contract.files import read_contract
from bfm_core.model.contract.schema import FORMAT, FORMAT_VERSION, PROMPT_KINDS, Contract

__all__ = [
    "FORMAT",
    "FORMAT_VERSION",
    "PROMPT_KINDS",
    "Actor",
    "ActorMemory",
    "Contract",
    "read_contract",
]
