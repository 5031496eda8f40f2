"""Runs a BERT model on the CPU through ONNX Runtime, with results that do not depend on the batch."""

import hashlib
import json
import os
import uuid
from collections import defaultdict
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, Self

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # read when the library loads, which would also write a device id

import numpy as np
import onnxruntime
import polars as pl
from huggingface_hub import cached_assets_path
from numpy.typing import NDArray
from tokenizers import Tokenizer

from memsift.models.hub import model_file

GRAPH_VERSION = 2
# Batches this small stay in the processor's cache, and are faster than large ones.
BATCH_TOKENS = 384


class Int8Bert:
    """Mean vectors of texts, or a cross-encoder's logits for pairs of texts."""

    def __init__(self, graph: Path, tokenizer: Path, max_tokens: int) -> None:
        self._tokenizer = Tokenizer.from_file(str(tokenizer))
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(max_tokens)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # a batch for each core scales better than all cores on one batch
        self._session = onnxruntime.InferenceSession(
            graph, options, providers=["CPUExecutionProvider"], disabled_optimizers=["SkipLayerNormFusion"]
        )
        self._pool = ThreadPoolExecutor(pl.thread_pool_size())
        self.width: int = self._session.get_outputs()[0].shape[-1]

    @classmethod
    def load(cls, model: str, max_tokens: int) -> Self | None:
        """The model, converted on first use, or None if it is not a plain BERT."""
        config = read_json(model, "config.json") or {}
        shape = config.get("model_type"), config.get("hidden_act"), config.get("position_embedding_type", "absolute")
        if shape != ("bert", "gelu", "absolute"):
            return None
        weights, tokenizer = model_file(model, "model.safetensors"), model_file(model, "tokenizer.json")
        if weights is None or tokenizer is None:
            return None
        key = hashlib.sha256(f"{GRAPH_VERSION} {weights.resolve()} {weights.stat().st_mtime_ns}".encode()).hexdigest()
        graph = cached_assets_path("memsift") / f"{key[:24]}.onnx"
        if not graph.exists():
            from memsift.models.int8_graph import build_graph

            partial = graph.with_name(uuid.uuid4().hex)
            partial.write_bytes(build_graph(weights, config))
            partial.replace(graph)
        return cls(graph, tokenizer, min(max_tokens, config["max_position_embeddings"]))

    def run(self, texts: Sequence[str] | Sequence[tuple[str, str]]) -> NDArray[np.float32]:
        encodings = self._tokenizer.encode_batch_fast(list(texts))
        by_length = defaultdict(list)
        for row, encoding in enumerate(encodings):
            by_length[len(encoding)].append(row)
        batches = []
        for length, rows in sorted(by_length.items(), reverse=True):
            size = max(1, BATCH_TOKENS // length)
            batches += [rows[start : start + size] for start in range(0, len(rows), size)]
        results = np.empty((len(encodings), self.width), dtype=np.float32)

        def run_batch(rows: list[int]) -> None:
            words = np.array([encodings[row].ids for row in rows], dtype=np.int64)
            kinds = np.array([encodings[row].type_ids for row in rows], dtype=np.int64)
            positions = np.arange(words.shape[1], dtype=np.int64)
            [output] = self._session.run(None, {"word": words, "token_type": kinds, "position": positions})
            # Averaged here, because the runtime's order of summing depends on the size of the batch.
            results[rows] = output.mean(axis=1) if output.ndim == 3 else output

        list(self._pool.map(run_batch, batches))
        return results


def read_json(model: str, name: str) -> Any:
    """A JSON file of a model, or None if it has none."""
    path = model_file(model, name)
    return json.loads(path.read_bytes()) if path else None
