"""Fits the request model, which takes seconds: logistic regression on the base encoder's frozen vectors."""

import sys
from collections import Counter
from pathlib import Path

import numpy as np
import orjson
from safetensors.numpy import save
from scipy.sparse import csr_matrix
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold, cross_val_score

from memsift.models.calibration import measure
from memsift.models.encoder import EncoderOptions, Prompts, load_encoder
from memsift.models.requests import examples, features
from memsift.transforms.search.intent import KINDS, read_words, wording

BASE = EncoderOptions(runtime="onnx")
KINDS_C, TOPICS_C = 10, 30


def fit(output: Path, epochs: int) -> None:
    """Train for at most `epochs` steps over all examples, and write the weights."""
    texts, kinds, topics = map(np.array, zip(*(each for each in examples() if each.kind != "memory"), strict=True))
    vectors, words = load_encoder(BASE).encode(texts.tolist()), read_words(texts.tolist())
    counts = Counter(term for each in words for term in wording(each))
    # A greeting may be a single word that only one example has.
    greetings = {term for each, kind in zip(words, kinds, strict=True) if kind == "social" for term in wording(each)}
    known = sorted(term for term, count in counts.items() if count > 1 or term in greetings)
    vocabulary = {term: place for place, term in enumerate(known)}
    rows = csr_matrix(np.stack([features(*each, vocabulary) for each in zip(words, vectors, strict=True)]))

    measured, advice = measure(BASE, Prompts()), kinds == "advice"
    weights = {"topics.memories": measured.topics, "landmarks": measured.landmarks}
    layers = {
        "kinds": (KINDS_C, rows, [KINDS.index(kind) for kind in kinds]),
        "topics": (TOPICS_C, vectors[advice], topics[advice]),
    }
    for name, (inverse_penalty, inputs, targets) in layers.items():
        model = LogisticRegression(C=inverse_penalty, max_iter=epochs)
        right = cross_val_score(model, inputs, targets, cv=StratifiedKFold(4, shuffle=True, random_state=0)).mean()
        sys.stderr.write(f"{name}: {right:.3f} of {len(targets)} right when held out\n")
        model.fit(inputs, targets)
        weights |= {f"{name}.weight": model.coef_, f"{name}.bias": model.intercept_}
    halved = {name: np.ascontiguousarray(array, dtype=np.float16) for name, array in weights.items()}
    output.write_bytes(save(halved, {"vocabulary": orjson.dumps(known).decode()}))
