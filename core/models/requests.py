"""The request model: whether a request needs memories, and on what topic it seeks advice.

It is two linear layers over the base encoder's vector, the first of which also reads the request's wording.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
import orjson
from numpy.typing import NDArray
from safetensors import safe_open

from memsift import data
from memsift.models.adapter import softmax
from memsift.models.encoder import Vectors
from memsift.transforms.english.parsing import Word
from memsift.transforms.search.intent import Intent, wording

WEIGHTS = "weights/requests.safetensors"
USUAL_WORDS = 25  # a request of more is most often a task that brings its own material


class Example(NamedTuple):
    """A request of one of KINDS, or a lasting fact of kind `memory`. Advice and memories have a topic."""

    text: str
    kind: str
    topic: str


def examples() -> Iterator[Example]:
    """All of data/examples/requests."""
    for file in sorted(data.ROOT.glob("examples/requests/*.txt")):
        kind, topic = file.stem.partition("-")[0], ""
        for line in filter(None, file.read_text(encoding="utf-8").split("\n")):
            if line.startswith("# "):
                topic = line[2:]
            else:
                yield Example(line[2:], "memory", topic) if line.startswith("> ") else Example(line, kind, topic)


def by_topic(kind: str) -> dict[str, list[str]]:
    """The texts of `advice` or of `memory`, with topics in the order of the model's outputs."""
    texts = defaultdict(list)
    for example in examples():
        if example.kind == kind:
            texts[example.topic].append(example.text)
    return dict(sorted(texts.items()))


def features(words: Sequence[Word], vector: Vectors, vocabulary: dict[str, int]) -> Vectors:
    """The input of the layer that says a request's kind."""
    found = np.zeros(len(vocabulary), dtype=np.float32)
    places = [vocabulary[term] for term in wording(words) if term in vocabulary]
    found[places] = 1.5 / np.sqrt(max(len(places), 1))
    length = np.log1p(len(words))
    return np.concatenate([vector, found, [length / 2, max(0, length - np.log(USUAL_WORDS))]], dtype=np.float32)


def classify(words: Sequence[Word], vector: Vectors) -> tuple[Intent, NDArray[np.float64]]:
    """A request's kind, and the likelihood of each topic, given its vector by the base encoder."""
    weights, vocabulary = shipped()
    kinds, topics = (
        softmax((weights[f"{layer}.weight"] @ row + weights[f"{layer}.bias"]).astype(np.float64)[None])[0]
        for layer, row in (("kinds", features(words, vector, vocabulary)), ("topics", vector))
    )
    return Intent(*kinds.tolist()), topics


@cache
def shipped() -> tuple[dict[str, Vectors], dict[str, int]]:
    """The weights, and the place of each word or pair of words that they know."""
    with safe_open(data.ROOT / WEIGHTS, "numpy") as file:
        weights = {key: file.get_tensor(key).astype(np.float32) for key in file.offset_keys()}
        return weights, {term: place for place, term in enumerate(orjson.loads(file.metadata()["vocabulary"]))}
