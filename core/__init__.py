"""Turn exported chat logs into a small, clean store of long-term memories.

The names below are the whole public API. Every submodule is internal.
"""

from typing import TYPE_CHECKING, Any

from memsift._version import __version__
from memsift.errors import MemsiftError, SecretError, SettingsError
from memsift.profile.record import Profile
from memsift.records import Added, Filters, Forgotten, Memory, Person, Recall

if TYPE_CHECKING:
    from memsift.api import MemoryStore, open_store

__all__ = [
    "Added",
    "Filters",
    "Forgotten",
    "Memory",
    "MemoryStore",
    "MemsiftError",
    "Person",
    "Profile",
    "Recall",
    "SecretError",
    "SettingsError",
    "__version__",
    "open_store",
]


def __getattr__(name: str) -> Any:
    # Loaded on first use, so that `memsift --help` does not wait for Polars.
    if name in ("MemoryStore", "open_store"):
        from memsift import api

        return getattr(api, name)
    raise AttributeError(f"module 'memsift' has no attribute {name!r}")
