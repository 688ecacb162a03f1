"""The errors that bfm raises on purpose. Their text names the cause and the remedy."""

from collections.abc import Iterator
from contextlib import contextmanager


class BfmError(Exception):
    """Something was tried and failed."""


class InputError(BfmError, ValueError):
    """A file, sentence or value was refused before anything moved."""


class UnsupportedPromptError(InputError):
    """The model takes no prompts of this kind."""


@contextmanager
def about(subject: object) -> Iterator[None]:
    """Starts the text of any InputError with what it is about, such as a file."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{subject}: {error}") from None
