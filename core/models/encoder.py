"""The sentence encoder. One pass over a sentence serves both its label scores and search."""

import hashlib
import json
import re
import shutil
import textwrap
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from memsift.errors import MemsiftError
from memsift.models import hub
from memsift.models.hub import ModelName, model_errors, model_file
from memsift.transforms.options import Options

Vectors = NDArray[np.float32]
Runtime = Literal["auto", "onnx", "torch"]

# Sentences are shorter than this. Trusted records and queries may not be, and are embedded in pieces.
PIECE_CHARS = 1000
CHARS_PER_TOKEN = 4
DEFAULT_TOKENS, MAX_TOKENS = 256, 512  # of the default encoder, and of one that states no limit
_LIMITS = "sentence_bert_config.json"
# E5's model cards ask for prompts that its files do not declare.
_E5 = re.compile(r"(?:^|[/_-])e5-(?:small|base|large)(?!.*instruct)", re.IGNORECASE)
# Texts of one length with no word in common. Only a broken model gives them the same vector.
PROBES = ("warm bread and butter", "fast cars at night")


class EncoderOptions(Options):
    """The model that turns sentences into vectors."""

    model: ModelName = hub.ENCODER.name
    """A sentence-transformers model: its name on Hugging Face, or a folder."""
    runtime: Runtime = "auto"
    """onnx is 8-bit on the CPU; torch is full precision, on a GPU if there is one; auto is torch only with a GPU."""
    digest: str = ""
    """Refuse a model whose content has another digest. A store records its own, so there is no need to set it."""

    def resolved(self) -> "EncoderOptions":
        """These options with `auto` settled for this machine, and any model but the default tied to its content."""
        digest = self.digest or ("" if self.model == hub.ENCODER.name else content_digest(self.model))
        return self.model_copy(update={"runtime": resolve_runtime(self.runtime), "digest": digest})

    def identity(self) -> str:
        """What the model is, wherever it lies: the default's name for it and its copies, or else the digest."""
        if self.model == hub.ENCODER.name:
            return self.model
        digest = self.digest or content_digest(self.model)
        return hub.ENCODER.name if digest == hub.ENCODER.digest else digest


class Prompts(NamedTuple):
    """What an encoder was trained to find before a query, and before a text that is searched."""

    query: str = ""
    passage: str = ""


@cache
def search_prompts(model: str) -> Prompts:
    """A model's prompts. Only search uses them: a trained head reads the vectors of bare sentences."""
    if model == hub.ENCODER.name:
        return Prompts()
    with model_errors(model):
        named = _optional(model, "config_sentence_transformers.json").get("prompts") or {}
        origin = (_json(model, "config.json") or {}).get("_name_or_path", "")
    passage = next(filter(None, map(named.get, ("document", "passage", "corpus"))), "")
    declared = Prompts(named.get("query") or "", passage)
    is_e5 = _E5.search(model) or _E5.search(origin)
    return Prompts("query: ", "passage: ") if is_e5 and not any(declared) else declared


def content_digest(model: str) -> str:
    """A digest of a model's weights and, unless it simply averages its token vectors, of how it pools them."""
    with model_errors(model):
        weights = next(filter(None, (model_file(model, name) for name in hub.WEIGHTS)), None)
        if weights is None:
            raise hub.damaged(model, "has no weights")
        if _averages(model):
            return hub.file_digest(weights)
        modules = [(module["path"], _json(model, f"{module['path']}/config.json")) for module in _pooling(model)]
        return hashlib.sha256(json.dumps([hub.file_digest(weights), modules], sort_keys=True).encode()).hexdigest()


def _json(model: str, name: str) -> Any:
    path = model_file(model, name)
    return json.loads(path.read_bytes()) if path else None


def _optional(model: str, name: str) -> Any:
    path = hub.optional_file(model, name)
    return json.loads(path.read_bytes()) if path else {}


def _pooling(model: str) -> list[dict[str, str]]:
    """The modules after the transformer. Normalising does not count, since every vector gets that anyway."""
    return [module for module in _json(model, "modules.json") or [] if module["path"] and "Norm" not in module["type"]]


def _averages(model: str) -> bool:
    if [module["path"] for module in _pooling(model)] != ["1_Pooling"]:
        return False
    if (pooling := _json(model, "1_Pooling/config.json")) is None:
        raise hub.damaged(model, "has no 1_Pooling/config.json")
    return bool(pooling.get("pooling_mode_mean_tokens") or pooling.get("pooling_mode") == "mean")


def resolve_runtime(runtime: Runtime) -> Runtime:
    """Settle `auto`."""
    if runtime != "auto":
        return runtime
    if not shutil.which("nvidia-smi"):  # asking Torch costs seconds
        return "onnx"
    import torch

    return "torch" if torch.cuda.is_available() else "onnx"


class Encoder:
    """Texts in, vectors of unit length out."""

    def __init__(self, embed: Callable[[list[str]], Vectors], width: int, max_tokens: int) -> None:
        self._embed = embed
        self._piece_chars = min(PIECE_CHARS, CHARS_PER_TOKEN * max_tokens)
        self.width = width

    def encode(self, texts: Sequence[str]) -> Vectors:
        if not len(texts):
            return np.empty((0, self.width), dtype=np.float32)
        most = self._piece_chars
        pieces = [(textwrap.wrap(text, most) or [""]) if len(text) > most else [text] for text in texts]
        starts = np.cumsum([0, *map(len, pieces[:-1])])
        sums = np.add.reduceat(self._embed([piece for text in pieces for piece in text]), starts)
        return np.asarray(sums / np.linalg.norm(sums, axis=1, keepdims=True), dtype=np.float32)


def load_encoder(options: EncoderOptions) -> Encoder:
    """The encoder, fetched on first use and loaded once in a process."""
    return _load(options.model, resolve_runtime(options.runtime), options.resolved().digest)


@cache
def _load(model: str, runtime: Runtime, digest: str) -> Encoder:
    _require_content(model, digest)
    with model_errors(model):
        encoder = (_load_int8(model) if runtime == "onnx" else None) or _load_torch(model)
        with np.errstate(invalid="ignore"):
            first, second = encoder.encode(PROBES)
    if not first @ second < 0.9999:
        raise hub.damaged(model, "gives every sentence the same vector")
    return encoder


def _require_content(model: str, digest: str) -> None:
    """Other weights give other vectors, which neither the stored ones nor the shipped models would fit."""
    if content_digest(model) == (digest or hub.ENCODER.digest):
        return
    if digest:
        raise MemsiftError(
            f"The model {model} has changed since the store was built, or does not match encoder.digest. "
            "Put the earlier model back, or run `memsift run` to build the store with this one."
        )
    raise MemsiftError(
        f"The weights of {model} are damaged, or not those that memsift's models were fitted on. Run "
        f"`hf download {model} --revision {hub.ENCODER.revision} --local-dir FOLDER`, and set encoder.model to FOLDER."
    )


def _load_int8(model: str) -> Encoder | None:
    """The fast path, for a BERT whose token vectors are simply averaged."""
    from memsift.models.int8_bert import Int8Bert

    stated = DEFAULT_TOKENS if model == hub.ENCODER.name else _optional(model, _LIMITS).get("max_seq_length")
    max_tokens = stated or MAX_TOKENS
    bert = Int8Bert.load(model, max_tokens) if _averages(model) else None
    return Encoder(bert.run, bert.width, max_tokens) if bert else None


def _load_torch(model: str) -> Encoder:
    from sentence_transformers import SentenceTransformer

    transformer = hub.load_whole(model, SentenceTransformer)

    def embed(texts: list[str]) -> Vectors:
        return np.asarray(transformer.encode(texts, show_progress_bar=False), dtype=np.float32)

    return Encoder(embed, embed([""]).shape[1], transformer.max_seq_length or MAX_TOKENS)
