"""The last guard between an exception and Prefect's database."""

import traceback
from collections.abc import Callable
from typing import TypeVar

from polars.exceptions import PanicException

from memsift.errors import MemsiftError, text_free_errors

Result = TypeVar("Result")


def text_free(call: Callable[[], Result]) -> Result:
    """Make the call. What it raises is a `MemsiftError` with no cause and no context, which a pickle could carry."""
    try:
        with text_free_errors():
            return call()
    except MemsiftError as error:
        clean = type(error)(str(error))
    except (Exception, PanicException) as error:  # MEMSIFT_TRACEBACK is set, or Polars itself has broken
        traceback.print_exc()
        clean = MemsiftError(f"Unexpected {type(error).__name__}. The details are on stderr, and may quote chat text.")
    raise clean
