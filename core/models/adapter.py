"""The shipped weights of a fine-tuned model: only what differs from the model that it was tuned from."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray
from safetensors import safe_open

from memsift import data
from memsift.errors import MemsiftError
from memsift.models.hub import model_errors, weights_digest

if TYPE_CHECKING:
    from memsift.models.int8_bert import Int8Bert


@dataclass(frozen=True)
class Adapter:
    """Low-rank changes to a base model's layers, as `LAYER.up` and `LAYER.down`, and the weights of new outputs."""

    weights: dict[str, NDArray[np.float32]]
    digest: str
    base: str  # its name on Hugging Face
    base_digest: str

    def linear(self, name: str, rows: NDArray[np.floating]) -> NDArray[np.float64]:
        """One of the new layers. Double precision keeps a row's result apart from the size of its batch."""
        return np.asarray(rows.astype(np.float64) @ self.weights[f"{name}.weight"].T + self.weights[f"{name}.bias"])

    def source(self, configured: str) -> str:
        """Where the base model is: the configured model if that is a folder with the same weights, or else the hub."""
        is_copy = Path(configured).is_dir() and weights_digest(configured) == self.base_digest
        return configured if is_copy else self.base

    def load(self, configured: str, max_tokens: int) -> "Int8Bert":
        from memsift.models.int8_bert import Int8Bert

        source = self.source(configured)
        with model_errors(source):
            bert = Int8Bert.load(source, max_tokens, self) if weights_digest(source) == self.base_digest else None
        if bert is None:
            raise MemsiftError(
                f"The weights of {source} are not those that memsift's models were fitted on. Remove the model from "
                "the Hugging Face cache so that it is fetched again, or upgrade memsift."
            )
        return bert


def adapter_digest(name: str) -> str:
    """A name under which a shipped model's results can be cached. It loads no model."""
    return data.content_digest(f"weights/{name}.safetensors")


@cache
def read_adapter(name: str) -> Adapter:
    """One of the shipped adapters."""
    with safe_open(data.ROOT / "weights" / f"{name}.safetensors", "numpy") as file:
        weights = {key: file.get_tensor(key).astype(np.float32) for key in file.offset_keys()}
        return Adapter(weights, adapter_digest(name), **file.metadata())


def softmax(logits: NDArray[np.float64]) -> NDArray[np.float64]:
    """Each row of logits as probabilities."""
    odds = np.exp(logits - logits.max(axis=1, keepdims=True))
    return np.asarray(odds / odds.sum(axis=1, keepdims=True))
