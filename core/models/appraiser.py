"""The fine-tuned model that reads again each sentence that may be lasting.

The selector has many jobs, and nearly all that it learns from is easy. This one learns only from doubtful sentences.
The two go wrong in different places, so together they choose better than either. It also finds the words that
keep a sentence from standing alone.
"""

from collections.abc import Sequence
from functools import cache
from typing import TYPE_CHECKING

import numpy as np
import polars as pl
from numpy.typing import NDArray

from memsift.models.adapter import read_adapter
from memsift.models.selector import DECIMALS, cases
from memsift.transforms.english.lexicon import POINTING
from memsift.transforms.english.tags import ORPHANS
from memsift.transforms.guards.context import SETTINGS

if TYPE_CHECKING:
    from memsift.models.int8_bert import Int8Bert

APPRAISER = "appraiser"
MAX_TOKENS = 128
# The log odds from which a pointing word is an orphan, and any other. The latter are more often part of a plain fact.
ORPHAN_FROM = (0.0, 3.0)
APPRAISAL = pl.Struct({"odds": pl.Array(pl.Float32, len(SETTINGS)), "orphans": ORPHANS})


def appraise(texts: Sequence[str], configured_encoder: str) -> pl.Series:
    """For each text, the log `odds` that it is lasting in each of SETTINGS, and its `orphans`."""
    adapter, bert = read_adapter(APPRAISER), _load(configured_encoder)
    encodings = bert.tokenizer.encode_batch(list(texts))
    pooled, orphans = np.empty((len(texts), bert.width), dtype=np.float32), [list[int]() for _ in texts]

    def keep(rows: list[int], outputs: list[NDArray[np.float32]]) -> None:
        pooled[rows] = outputs[0].mean(axis=1)
        logits = adapter.linear("orphan", outputs[0])[..., 0]
        for at, token in np.argwhere(logits >= min(ORPHAN_FROM)):
            encoding = encodings[rows[at]]
            word, least = encoding.token_to_word(token), ORPHAN_FROM[encoding.tokens[token] not in POINTING]
            if word is not None and logits[at, token] >= least:
                orphans[rows[at]].append(encoding.word_to_chars(word)[0])

    bert.in_batches(encodings, keep, case=list(map(cases, texts, encodings)))
    anywhere, by_setting = np.split(adapter.linear("outputs", pooled), [1], axis=1)
    odds = (anywhere + by_setting).round(DECIMALS).astype(np.float32)
    return pl.DataFrame({"odds": odds, "orphans": pl.Series(orphans, dtype=ORPHANS)}).to_struct()


@cache
def _load(configured_encoder: str) -> "Int8Bert":
    return read_adapter(APPRAISER).load(configured_encoder, MAX_TOKENS)
