"""The fine-tuned model that reads again each sentence that may be lasting.

The selector has many jobs, and nearly all that it learns from is easy. This one learns only from doubtful sentences.
The two go wrong in different places, so together they choose better than either.
"""

from collections.abc import Sequence
from functools import cache
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from memsift.models.adapter import read_adapter
from memsift.models.selector import DECIMALS, cases

if TYPE_CHECKING:
    from memsift.models.int8_bert import Int8Bert

APPRAISER = "appraiser"
MAX_TOKENS = 128


def appraise(texts: Sequence[str], configured_encoder: str) -> pl.Series:
    """For each text, the log odds that it is lasting in each of SETTINGS, and last those that it cannot stand alone."""
    bert = _load(configured_encoder)
    encodings = bert.tokenizer.encode_batch(list(texts))
    pooled = bert.run_encoded(encodings, case=list(map(cases, texts, encodings)))
    anywhere, by_setting, leans = np.split(read_adapter(APPRAISER).linear("outputs", pooled), [1, -1], axis=1)
    return pl.Series(np.hstack([anywhere + by_setting, leans]).round(DECIMALS).astype(np.float32))


@cache
def _load(configured_encoder: str) -> "Int8Bert":
    return read_adapter(APPRAISER).load(configured_encoder, MAX_TOKENS)
