"""Runs a BERT model on the CPU through ONNX Runtime, with results that do not depend on the batch."""

import hashlib
import json
import os
import uuid
from collections import defaultdict
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, Self

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # read when the library loads, which would also write a device id

import numpy as np
import onnxruntime
import polars as pl
from huggingface_hub import cached_assets_path
from numpy.typing import NDArray
from tokenizers import Encoding, Tokenizer

from memsift.models.adapter import Adapter
from memsift.models.hub import model_file

GRAPH_VERSION = 2
# Batches this small stay in the processor's cache, and are faster than large ones.
BATCH_TOKENS = 384


class Int8Bert:
    """Mean vectors of texts, or a cross-encoder's logits for pairs of texts."""

    def __init__(self, graph: Path, tokenizer: Path, max_tokens: int) -> None:
        self.tokenizer = Tokenizer.from_file(str(tokenizer))
        self.tokenizer.no_padding()
        self.tokenizer.enable_truncation(max_tokens)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # a batch for each core scales better than all cores on one batch
        self._session = onnxruntime.InferenceSession(
            graph, options, providers=["CPUExecutionProvider"], disabled_optimizers=["SkipLayerNormFusion"]
        )
        self._pool = ThreadPoolExecutor(pl.thread_pool_size())
        self.width: int = self._session.get_outputs()[0].shape[-1]

    @classmethod
    def load(cls, model: str, max_tokens: int, adapter: Adapter | None = None) -> Self | None:
        """The model, converted on first use, or None if it is not a plain BERT."""
        config = read_json(model, "config.json") or {}
        shape = config.get("model_type"), config.get("hidden_act"), config.get("position_embedding_type", "absolute")
        if shape != ("bert", "gelu", "absolute"):
            return None
        weights, tokenizer = model_file(model, "model.safetensors"), model_file(model, "tokenizer.json")
        if weights is None or tokenizer is None:
            return None
        made_from = f"{GRAPH_VERSION} {weights.resolve()} {weights.stat().st_mtime_ns} {adapter and adapter.digest}"
        key = hashlib.sha256(made_from.encode()).hexdigest()
        graph = cached_assets_path("memsift") / f"{key[:24]}.onnx"
        if not graph.exists():
            from memsift.models.int8_graph import build_graph

            partial = graph.with_name(uuid.uuid4().hex)
            partial.write_bytes(build_graph(weights, config, adapter.weights if adapter else None))
            partial.replace(graph)
        return cls(graph, tokenizer, min(max_tokens, config["max_position_embeddings"]))

    def run(self, texts: Sequence[str] | Sequence[tuple[str, str]]) -> NDArray[np.float32]:
        return self.run_encoded(self.tokenizer.encode_batch_fast(list(texts)))

    def run_encoded(self, encodings: Sequence[Encoding], **further: Sequence[Sequence[int]]) -> NDArray[np.float32]:
        results = np.empty((len(encodings), self.width), dtype=np.float32)

        def keep(rows: list[int], outputs: list[NDArray[np.float32]]) -> None:
            # Averaged here, because the runtime's order of summing depends on the size of the batch.
            results[rows] = outputs[0].mean(axis=1) if outputs[0].ndim == 3 else outputs[0]

        self.in_batches(encodings, keep, **further)
        return results

    def in_batches(
        self,
        encodings: Sequence[Encoding],
        keep: Callable[[list[int], list[NDArray[np.float32]]], None],
        **further_inputs: Sequence[Sequence[int]],
    ) -> None:
        """Run the graph on every core, and hand `keep` the rows of each batch with its outputs."""
        by_length = defaultdict(list)
        for row, encoding in enumerate(encodings):
            by_length[len(encoding)].append(row)
        batches = []
        for length, rows in sorted(by_length.items(), reverse=True):
            size = max(1, BATCH_TOKENS // length)
            batches += [rows[start : start + size] for start in range(0, len(rows), size)]

        def run_batch(rows: list[int]) -> None:
            inputs = {
                "word": [encodings[row].ids for row in rows],
                "token_type": [encodings[row].type_ids for row in rows],
                "position": range(len(encodings[rows[0]])),
                **{name: [values[row] for row in rows] for name, values in further_inputs.items()},
            }
            keep(rows, self._session.run(None, {name: np.array(ids, dtype=np.int64) for name, ids in inputs.items()}))

        list(self._pool.map(run_batch, batches))


def read_json(model: str, name: str) -> Any:
    """A JSON file of a model, or None if it has none."""
    path = model_file(model, name)
    return json.loads(path.read_bytes()) if path else None
