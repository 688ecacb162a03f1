"""The errors that bfm raises on purpose. Their text names the cause and the remedy."""


class BfmError(Exception):
    """Something was tried and failed."""


class InputError(BfmError, ValueError):
    """A file, sentence or value was refused before anything moved."""
