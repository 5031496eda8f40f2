"""The fine-tuned model that says whether a later statement replaces an earlier one, repeats it, or leaves it be."""

from collections.abc import Sequence
from functools import cache
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from memsift.models.adapter import read_adapter, softmax

if TYPE_CHECKING:
    from memsift.models.int8_bert import Int8Bert

PAIRS = "pairs"
MAX_TOKENS = 128
DECIMALS = 3


def relate(
    pairs: Sequence[tuple[str, str]], cosines: NDArray[np.float32], configured_reranker: str
) -> NDArray[np.float32]:
    """The probability of each of RELATIONS for each earlier and later text, given their vectors' cosine."""
    adapter, bert = read_adapter(PAIRS), _load(configured_reranker)
    logits = adapter.linear("outputs", bert.run(pairs))
    logits += adapter.linear("likeness", 10 * (cosines[:, None] - 0.5))
    return softmax(logits).round(DECIMALS).astype(np.float32)


@cache
def _load(configured_reranker: str) -> "Int8Bert":
    return read_adapter(PAIRS).load(configured_reranker, MAX_TOKENS)
