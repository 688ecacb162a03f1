"""Kinds of prompt from other packages, under the entry point `bfm.prompts`."""

from collections.abc import Collection
from dataclasses import replace

from bfm_controller.latent_trajectory import Request
from bfm_core import BfmError, InputError, Model
from bfm_core.plugins import Registry

_PLUGINS = Registry("bfm.prompts")


def expanded(model: Model, request: Request, built_in: Collection[str]) -> Request:
    """A plugin answers with a prompt of a built-in kind, so it cannot skip that kind's checks."""
    if request.kind not in _PLUGINS:
        kinds = ", ".join([*built_in, *_PLUGINS])
        raise InputError(f"unknown kind of prompt {request.kind!r}: use one of {kinds}")
    try:
        made = _PLUGINS[request.kind](model, request)
    except BfmError:
        raise
    except Exception as error:
        raise BfmError(f"the plugin for {request.kind} prompts failed: {error!r}") from error
    if not isinstance(made, Request) or made.kind not in built_in:
        raise BfmError(f"the plugin for {request.kind} prompts gave no Request of a built-in kind")
    if made.is_raw and not request.allow_latents:
        raise InputError(f"a {request.kind} prompt makes raw latents, which need --allow-latents")
    callers = {name: getattr(request, name) for name in ("duration", "blend", "model_hash")}
    return replace(made, **{name: value for name, value in callers.items() if value})
