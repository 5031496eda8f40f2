"""Errors that a user can act on. Their messages are one line, say what to do, and never hold chat text."""

import errno
import os
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


class MemsiftError(Exception):
    """Input was refused, or the work could not be done."""


class SettingsError(MemsiftError):
    """A setting or flag is unknown or out of range."""


class SecretError(MemsiftError):
    """Text that holds a credential was offered for storage."""


class TransientError(MemsiftError):
    """The same call may succeed later: the store is busy, or a model could not be downloaded."""


class BusyError(TransientError):
    """Another process is writing to the store."""


@contextmanager
def text_free_errors(*harmless: type[Exception]) -> Iterator[None]:
    """Let only `MemsiftError` out. Polars, DuckDB, Arrow and Pydantic all quote the value that they fail on."""
    try:
        yield
    except Exception as error:
        if isinstance(error, (MemsiftError, *harmless)) or os.environ.get("MEMSIFT_TRACEBACK"):
            raise
        raise _describe(error) from None


def _describe(error: Exception) -> MemsiftError:
    # Native libraries report a full disk in their own exception types, so only the wording is common to all.
    for code in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
        if os.strerror(code) in str(error):
            return MemsiftError(f"Could not write ({os.strerror(code)}). Free some disk space and run again.")
    if "thrift: transport error" in str(error):  # all that Polars says when it cannot write a Parquet footer
        return MemsiftError("Could not finish writing a file. Free some disk space and run again.")
    if isinstance(error, OSError) and error.strerror and error.filename:
        return MemsiftError(f"{error.filename}: {error.strerror}. Check the path and its permissions.")
    place = traceback.extract_tb(error.__traceback__)[-1]
    return MemsiftError(
        f"Unexpected {type(error).__name__} at {Path(place.filename).name}:{place.lineno}. "
        "Set MEMSIFT_TRACEBACK=1 to see the details, which may quote chat text."
    )
