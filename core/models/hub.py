"""Finding a model's files, knowing it by their content, and saying plainly when that fails."""

import hashlib
import logging
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from http import HTTPStatus
from pathlib import Path
from typing import Annotated, NamedTuple, TypeVar

from pydantic import AfterValidator, Field

from memsift.errors import MemsiftError, TransientError

# Read when the hub's client loads. It would otherwise tell the hub which libraries and tools are in use here.
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"

Loaded = TypeVar("Loaded")


class Release(NamedTuple):
    """A published model that shipped weights were fitted on."""

    name: str
    revision: str
    digest: str  # of its model.safetensors
    tensors: str  # of the numbers in that file


ENCODER = Release(
    "sentence-transformers/all-MiniLM-L6-v2",
    "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
    "53aa51172d142c89d9012cce15ae4d6cc0ca6895895114379cacb4fab128d9db",
    "63dad64873a606c874416ceaeed96287567dba3a8ec95d240d8a5ae7446cb78b",
)
RERANKER = Release(
    "cross-encoder/ms-marco-MiniLM-L6-v2",
    "233902d25c440f23af6f7d6e94d2946bac0bee0a",
    "821d1aa69520101d6e0737f78a042ae25b19e5cb9160701909d10434f4aeb0ae",
    "97ea025b40a88abfa50be01932bf718ad2b8482a6094cc0601132949e0da165c",
)
_RELEASE_BYTES = range(90_000_000, 92_000_000)  # no file of another size can hold the numbers of either

# A model has one file of each group. The last two of the weights list the pieces of a large model.
WEIGHTS = ("model.safetensors", "pytorch_model.bin", "model.safetensors.index.json", "pytorch_model.bin.index.json")
_VOCABULARY = ("tokenizer.json", "vocab.txt", "vocab.json", "spiece.model", "spm.model", "sentencepiece.bpe.model")
_CHECKPOINT = (("config.json",), ("tokenizer_config.json",), _VOCABULARY, WEIGHTS)


def located(model: str) -> str:
    """A folder as an absolute path, which means the same from any directory. A name on the hub stays as it is."""
    path = os.path.expanduser(model)  # noqa: PTH111  Path's version raises for an unknown user
    return os.path.abspath(path) if _is_folder(path) else model  # noqa: PTH100  a link stays a link


ModelName = Annotated[str, Field(min_length=1), AfterValidator(located)]


def _is_folder(model: str) -> bool:
    return model.startswith((".", "~")) or Path(model).is_absolute() or Path(model).is_dir()


@contextmanager
def model_errors(name: str) -> Iterator[None]:
    """Turn a failed download or load of a model into one line that says what to do."""
    logging.getLogger("huggingface_hub").setLevel(logging.ERROR)  # it logs every retry
    try:
        yield
    except MemsiftError:
        raise
    except Exception as error:  # the hub, its HTTP client and the model libraries share no base class
        if _is_folder(name) or type(error).__name__ == "SafetensorError":
            raise damaged(name, f"cannot be loaded ({type(error).__name__})") from None
        raise TransientError(
            f"Could not download or load the model {name} ({type(error).__name__}). "
            "Check its name and the connection to Hugging Face, or set it to a folder that holds the model."
        ) from None


def damaged(model: str, sign: str) -> MemsiftError:
    """The error for a model whose files are here, but not whole."""
    remedy = "Copy it again" if _is_folder(model) else f"Fetch it again with `hf download {model} --force-download`"
    return MemsiftError(f"The model {model} {sign}, so its files are incomplete or damaged. {remedy}.")


def model_file(model: str, name: str) -> Path | None:
    """One file of a model on the hub or in a folder, or None if it has no such file. Cached files need no network."""
    if _is_folder(model):
        folder = Path(located(model))
        if not folder.is_dir():
            raise MemsiftError(f"There is no model at {folder}. Put it back, or set the folder that holds it now.")
        return folder / name if (folder / name).exists() else None

    from huggingface_hub import hf_hub_download, try_to_load_from_cache
    from huggingface_hub.errors import RemoteEntryNotFoundError

    if (cached := try_to_load_from_cache(model, name)) is not None:
        return Path(cached) if isinstance(cached, str) else None
    try:
        return Path(hf_hub_download(model, name))
    except RemoteEntryNotFoundError:
        return None


def optional_file(model: str, name: str) -> Path | None:
    """A file that a model works without, so that a model which is cached already still loads with no network."""
    from huggingface_hub import cached_assets_path
    from huggingface_hub.errors import LocalEntryNotFoundError

    def absence() -> Path:
        return (
            cached_assets_path("memsift", subfolder="absent") / hashlib.sha256(f"{model} {name}".encode()).hexdigest()
        )

    with suppress(OSError):
        if not _is_folder(model) and absence().exists():
            return None
    try:
        return model_file(model, name)
    except LocalEntryNotFoundError as error:
        # The library remembers the hub's own "no such file", but would ask a mirror again each time.
        if getattr(getattr(error.__cause__, "response", None), "status_code", None) == HTTPStatus.NOT_FOUND:
            with suppress(OSError):
                absence().touch()
        return None


def _is_cached(model: str) -> bool:
    """Whether the full checkpoint is on this machine, so that loading it need not ask the hub."""
    from huggingface_hub import try_to_load_from_cache

    return all(any(isinstance(try_to_load_from_cache(model, name), str) for name in group) for group in _CHECKPOINT)


def load_whole(model: str, load: Callable[..., Loaded]) -> Loaded:
    """Load through sentence-transformers, which asks the hub only to finish a download that was broken off."""
    # Without a vocabulary the library makes one up, to which every word is unknown.
    if _is_folder(model) and not any(model_file(model, name) for name in _VOCABULARY):
        raise damaged(model, "has no tokenizer")
    if not _is_folder(model) and _is_cached(model) and (config := model_file(model, "config.json")):
        # Given the name, transformers asks the hub for an adapter even when told to use local files only.
        with suppress(OSError, TypeError):  # a file of one of its further modules is missing
            return load(str(config.parent), local_files_only=True)
    return load(located(model), local_files_only=_is_folder(model))


def weights_digest(model: str) -> str | None:
    """The SHA-256 of a model's checkpoint, or None if it has none as safetensors.

    A library that saves a `Release` again writes the same numbers as other bytes. That copy has the release's digest.
    """
    with model_errors(model):
        path = model_file(model, "model.safetensors")
        return file_digest(path) if path else None


def file_digest(path: Path) -> str:
    """The digest of one file of weights, which is read again only if it has changed."""
    status = path.stat()
    return _remembered(path.resolve(), f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}")


@cache
def _remembered(path: Path, state: str) -> str:
    """Hashing a checkpoint takes longer than a recall, so the result is kept on disk."""
    from huggingface_hub import cached_assets_path

    name = hashlib.sha256(os.fsencode(f"{path} {state}")).hexdigest()[:24]
    with suppress(OSError):
        if len(digest := (cached_assets_path("memsift", subfolder="digests") / name).read_text()) == 64:
            return digest
    digest = _digest(path)
    with suppress(OSError):  # a cache that is read-only costs only time
        (cached_assets_path("memsift", subfolder="digests") / name).write_text(digest)
    return digest


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256").hexdigest()
    releases = {release.tensors: release.digest for release in (ENCODER, RERANKER)}
    if digest in releases.values() or path.stat().st_size not in _RELEASE_BYTES or path.suffix == ".bin":
        return digest
    from safetensors import SafetensorError, deserialize

    try:
        tensors = deserialize(path.read_bytes())  # type: ignore[no-untyped-call]
    except SafetensorError:
        return digest
    each = sorted(hashlib.sha256(tensor["data"]).digest() for _, tensor in tensors if tensor["dtype"] == "F32")
    return releases.get(hashlib.sha256(b"".join(each)).hexdigest(), digest)
