"""Puts any encoder's similarities on the default encoder's scale, which recall's weights and thresholds assume.

Encoders differ widely: with E5, two texts that have nothing in common still have a cosine of 0.75.
"""

import hashlib
import uuid
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from itertools import chain

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file, save

from memsift import data
from memsift.models import hub, requests
from memsift.models.encoder import EncoderOptions, Prompts, Vectors, load_encoder

REQUESTS_PER_TOPIC = 4
# Of all pairs of an example request and an example memory: one that is unrelated, and one that is closely related.
LANDMARKS = (0.5, 0.995)
RIDGE = 10


@dataclass(frozen=True)
class Calibration:
    """What was measured of one encoder on the example requests and memories."""

    common: Vectors  # orthonormal directions that all its vectors share, and which so say nothing
    landmarks: Vectors  # its cosines at LANDMARKS, without those directions
    topics: Vectors  # for each topic, the direction that tells its memories from others

    def distinct(self, vectors: Vectors) -> Vectors:
        """Rows without the common directions, at unit length."""
        return _distinct(vectors, self.common)

    def towards(self, topics: NDArray[np.float64]) -> Vectors:
        """What to add to a query's vector so that it finds the memories of these topics."""
        return np.asarray(topics @ self.topics, dtype=np.float32)

    def similarity(self, vectors: Vectors, query: Vectors) -> Vectors:
        """The cosine that the default encoder would give each row, for a query that is `distinct` already."""
        (low, high), (usual_low, usual_high) = self.landmarks, _default().landmarks
        cosines = np.einsum("ij,j->i", self.distinct(vectors), query)
        return np.asarray(usual_low + (cosines - low) * (usual_high - usual_low) / (high - low))


def measure(encoder: EncoderOptions, prompts: Prompts) -> Calibration:
    """Embed some 750 short examples, and see where they lie."""
    memories, model = requests.by_topic("memory"), load_encoder(encoder)
    asked = [text for texts in requests.by_topic("advice").values() for text in texts[:REQUESTS_PER_TOPIC]]
    queries = model.encode([prompts.query + text for text in asked])
    passages = model.encode([prompts.passage + text for text in chain(*memories.values())])
    common = np.linalg.qr(np.stack([queries.mean(axis=0), passages.mean(axis=0)], axis=1))[0].T
    if encoder.identity() == hub.ENCODER.name:  # it is the scale
        common = common[:0]
    queries, passages = _distinct(queries, common), _distinct(passages, common)
    landmarks = np.quantile(queries @ passages.T, LANDMARKS)
    topics = _directions(passages, [len(texts) for texts in memories.values()])
    return Calibration(*(np.ascontiguousarray(array, dtype=np.float32) for array in (common, landmarks, topics)))


@cache
def calibration(encoder: EncoderOptions, prompts: Prompts) -> Calibration:
    """The default encoder's is shipped. Another's takes a few seconds on first use, and is then kept on disk."""
    if encoder.identity() == hub.ENCODER.name and not any(prompts):
        return _default()
    from huggingface_hub import cached_assets_path

    made_from = f"{encoder.identity()} {prompts} {data.content_digest(requests.WEIGHTS)}"
    name = f"{hashlib.sha256(made_from.encode()).hexdigest()[:24]}.safetensors"
    with suppress(OSError):
        return Calibration(**load_file(cached_assets_path("memsift", subfolder="calibrations") / name))
    measured = measure(encoder, prompts)
    with suppress(OSError):  # a cache that is read-only costs only time
        partial = cached_assets_path("memsift", subfolder="calibrations") / uuid.uuid4().hex
        partial.write_bytes(save(vars(measured)))
        partial.replace(partial.with_name(name))
    return measured


def _directions(vectors: Vectors, sizes: list[int]) -> NDArray[np.floating]:
    """For each run of rows, the unit vector that best tells it from the rest, by ridge regression."""
    centred = vectors - vectors.mean(axis=0)
    sums = np.add.reduceat(centred, np.cumsum([0, *sizes[:-1]]))
    directions = np.linalg.solve(centred.T @ centred + RIDGE * np.eye(centred.shape[1]), sums.T).T
    return np.asarray(directions / np.linalg.norm(directions, axis=1, keepdims=True))


def _default() -> Calibration:
    weights, _ = requests.shipped()
    return Calibration(weights["topics.memories"][:0], weights["landmarks"], weights["topics.memories"])


def _distinct(vectors: Vectors, common: Vectors) -> Vectors:
    rest = vectors - vectors @ common.T @ common
    return np.asarray(rest / np.maximum(np.linalg.norm(rest, axis=1, keepdims=True), 1e-9))
