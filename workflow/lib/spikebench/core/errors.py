"""Failures that a user can act on. Each is shown as one line, without a traceback."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches

ERROR_PREFIX = "error: "
"""The prefix of the line that states why a command or a job failed."""


class SpikebenchError(Exception):
    """An expected failure. The message names the file, the location in it and the cause."""


class InputError(SpikebenchError, ValueError):
    """A config, table or argument is invalid."""


class ToolError(SpikebenchError):
    """An external program or download is missing, failed, or produced incomplete output."""


class MethodError(SpikebenchError):
    """A normalization or test cannot be computed on these data."""


@contextmanager
def prefix_errors(location: object) -> Iterator[None]:
    """Prefix the message of an `InputError` with `location`, a file or config section."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{location}: {error}") from None


def format_error_line(error: Exception) -> str:
    """Format a `SpikebenchError`, `OSError` or `MemoryError` as a one-line message."""
    if isinstance(error, MemoryError):
        return f"{ERROR_PREFIX}out of memory"
    if isinstance(error, OSError) and error.errno:
        location = f"{error.filename}: " if error.filename else ""
        return f"{ERROR_PREFIX}{location}{os.strerror(error.errno)}"
    return ERROR_PREFIX + " ".join(str(error).splitlines())


def suggest_correction(word: str, valid_words: Iterable[str]) -> str:
    """Return a hint that names the nearest of `valid_words` to `word`, or else lists them."""
    choices = list(valid_words)
    if nearest := get_close_matches(word.lower(), choices, n=1):
        return f"did you mean '{nearest[0]}'?"
    return f"choose from {quote_names(choices, max_count=25)}"


def quote_names(names: Iterable[object], max_count: int = 5) -> str:
    """Quote and join the first `max_count` of `names`, and append the number omitted."""
    quoted = [repr(str(name)) for name in names]
    suffix = f" and {len(quoted) - max_count} more" if len(quoted) > max_count else ""
    return ", ".join(quoted[:max_count]) + suffix
