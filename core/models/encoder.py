"""The sentence encoder. One pass over a sentence serves both its label scores and search."""

import shutil
import textwrap
from collections.abc import Callable, Sequence
from functools import cache
from typing import Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from memsift.models.hub import is_cached, model_errors
from memsift.transforms.options import Options

Vectors = NDArray[np.float32]
Runtime = Literal["auto", "onnx", "torch"]

# Sentences are shorter than this. Trusted records and queries may not be, and are embedded in pieces.
PIECE_CHARS = 1000


class EncoderOptions(Options):
    """The model that turns sentences into vectors."""

    model: str = Field("sentence-transformers/all-MiniLM-L6-v2", min_length=1)
    """A sentence-transformers model: its name on Hugging Face, or a folder."""
    runtime: Runtime = "auto"
    """onnx is 8-bit on the CPU; torch is full precision, on a GPU if there is one; auto is torch only with a GPU."""

    def resolved(self) -> "EncoderOptions":
        """These options with `auto` settled for this machine."""
        return self.model_copy(update={"runtime": resolve_runtime(self.runtime)})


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

    def __init__(self, embed: Callable[[list[str]], Vectors], width: int) -> None:
        self._embed = embed
        self.width = width

    def encode(self, texts: Sequence[str]) -> Vectors:
        if not len(texts):
            return np.empty((0, self.width), dtype=np.float32)
        pieces = [(textwrap.wrap(text, PIECE_CHARS) or [""]) if len(text) > PIECE_CHARS else [text] for text in texts]
        starts = np.cumsum([0, *map(len, pieces[:-1])])
        sums = np.add.reduceat(self._embed([piece for text in pieces for piece in text]), starts)
        return np.asarray(sums / np.linalg.norm(sums, axis=1, keepdims=True), dtype=np.float32)


def load_encoder(options: EncoderOptions) -> Encoder:
    """The encoder, fetched on first use and loaded once in a process."""
    return _load(options.model, resolve_runtime(options.runtime))


@cache
def _load(model: str, runtime: Runtime) -> Encoder:
    with model_errors(model):
        return (_load_int8(model) if runtime == "onnx" else None) or _load_torch(model)


def _load_int8(model: str) -> Encoder | None:
    """The fast path, for a BERT whose token vectors are simply averaged."""
    from memsift.models.int8_bert import Int8Bert, read_json

    modules = [module["path"] for module in read_json(model, "modules.json") or []]
    if modules not in (["", "1_Pooling"], ["", "1_Pooling", "2_Normalize"]):
        return None
    pooling = read_json(model, "1_Pooling/config.json")
    if not (pooling.get("pooling_mode_mean_tokens") or pooling.get("pooling_mode") == "mean"):
        return None
    bert = Int8Bert.load(model, max_tokens=512)
    return Encoder(bert.run, bert.width) if bert else None


def _load_torch(model: str) -> Encoder:
    from sentence_transformers import SentenceTransformer

    transformer = SentenceTransformer(model, local_files_only=is_cached(model))

    def embed(texts: list[str]) -> Vectors:
        return np.asarray(transformer.encode(texts, show_progress_bar=False), dtype=np.float32)

    return Encoder(embed, embed([""]).shape[1])
