import numpy as np
import pytest

from memsift.models.encoder import EncoderOptions, load_encoder
from memsift.models.reranker import load_reranker
from memsift.transforms.search.options import RecallOptions

TEXTS = ["I keep bees", "We sell soap", "My sister moved to Lisbon last spring, and teaches maths there.", "好"]
FAST = EncoderOptions(runtime="onnx")


def test_a_vector_does_not_depend_on_its_batch():
    encoder = load_encoder(FAST)
    alone = np.concatenate([encoder.encode([text]) for text in TEXTS])
    assert np.array_equal(encoder.encode(TEXTS * 50)[: len(TEXTS)], alone)


@pytest.mark.slow
def test_the_fast_path_agrees_with_sentence_transformers():
    fast, exact = (load_encoder(options).encode(TEXTS) for options in (FAST, EncoderOptions(runtime="torch")))
    assert (fast * exact).sum(axis=1).min() > 0.97
    pairs = [("Who has hives?", text) for text in TEXTS]
    fast, exact = (load_reranker(RecallOptions().reranker, runtime)(pairs) for runtime in ("onnx", "torch"))
    assert np.abs(fast - exact).max() < 0.5


def test_the_end_of_a_long_text_counts():
    filler = "and so on " * 500
    first, second = load_encoder(FAST).encode([filler + "I keep bees " * 20, filler + "We sell soap " * 20])
    assert first @ second < 0.999
