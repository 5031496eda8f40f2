"""Fetching model files once, and saying plainly when that fails."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from memsift.errors import MemsiftError, TransientError


@contextmanager
def model_errors(name: str) -> Iterator[None]:
    """Turn a failed download or load of a model into one line that says what to do."""
    logging.getLogger("huggingface_hub").setLevel(logging.ERROR)  # it logs every retry
    try:
        yield
    except MemsiftError:
        raise
    except Exception as error:  # the hub, its HTTP client and the model libraries share no base class
        raise TransientError(
            f"Could not download or load the model {name} ({type(error).__name__}). "
            "Check its name and the connection to Hugging Face, or set it to a folder that holds the model."
        ) from None


def model_file(model: str, name: str) -> Path | None:
    """One file of a model on the hub or in a folder, or None if it has no such file. Cached files need no network."""
    if Path(model).is_dir():
        path = Path(model, name)
        return path if path.exists() else None

    from huggingface_hub import hf_hub_download, try_to_load_from_cache
    from huggingface_hub.errors import RemoteEntryNotFoundError

    if (cached := try_to_load_from_cache(model, name)) is not None:
        return Path(cached) if isinstance(cached, str) else None
    try:
        return Path(hf_hub_download(model, name))
    except RemoteEntryNotFoundError:
        return None


def is_cached(model: str) -> bool:
    """Whether the full checkpoint is on this machine, so that loading it need not ask the hub for updates."""
    from huggingface_hub import try_to_load_from_cache

    return Path(model).is_dir() or isinstance(try_to_load_from_cache(model, "tokenizer_config.json"), str)
