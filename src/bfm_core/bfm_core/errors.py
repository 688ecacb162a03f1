"""The errors that bfm raises on purpose. Their text names the cause and the remedy."""


class BfmError(Exception):
    """Something was tried and failed."""


class InputError(BfmError, ValueError):
    """A file, sentence or value was refused before anything moved."""


class UnsupportedPromptError(InputError):
    """The model takes no prompts of this kind."""
