"""The cross-encoder that reads a query and a memory together, for heavy recall."""

from collections.abc import Callable
from functools import cache, partial

import numpy as np
from numpy.typing import NDArray

from memsift.models.encoder import PROBES, Runtime, resolve_runtime
from memsift.models.hub import damaged, load_whole, model_errors

Reranker = Callable[[list[tuple[str, str]]], NDArray[np.float32]]

# Bounds the latency of a request with a very long query or memory.
MAX_PAIR_TOKENS = 160


@cache
def load_reranker(model: str, runtime: Runtime) -> Reranker:
    """A function from (query, passage) pairs to logits; above zero means relevant."""
    with model_errors(model):
        reranker = _load(model, resolve_runtime(runtime))
        same, other = reranker([(PROBES[0], passage) for passage in PROBES])
    if not abs(same - other) > 1e-6:
        raise damaged(model, "gives every memory the same score")
    return reranker


def _load(model: str, runtime: Runtime) -> Reranker:
    if runtime == "onnx":
        from memsift.models.int8_bert import Int8Bert

        if bert := Int8Bert.load(model, MAX_PAIR_TOKENS):
            return lambda pairs: bert.run(pairs)[:, 0]

    from sentence_transformers import CrossEncoder

    encoder = load_whole(model, partial(CrossEncoder, max_length=MAX_PAIR_TOKENS))
    return lambda pairs: np.asarray(
        encoder.predict(pairs, activation_fn=lambda logits: logits, show_progress_bar=False), dtype=np.float32
    )
