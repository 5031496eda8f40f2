"""The fine-tuned model that decides what is worth remembering, and labels words for the English layer.

It works in two steps. A branch on the encoder's lower layers reads each sentence alone, which can be cached by its
text and gives the encoder's vector in the same pass. A small network then weighs each reading with those around it.
"""

from collections.abc import Sequence
from functools import cache
from typing import TYPE_CHECKING

import numpy as np
import polars as pl
from numpy.typing import NDArray

from memsift.models.adapter import read_adapter, softmax
from memsift.transforms.english.parsing import Tagger
from memsift.transforms.english.tags import MARKS, TAGS, WORD_CLASS, WORD_CLASSES
from memsift.transforms.guards.context import CUES, STRETCHES
from memsift.transforms.schemas import KINDS, SIGNS, VERDICTS

if TYPE_CHECKING:
    from tokenizers import Encoding

    from memsift.models.int8_bert import Int8Bert

SELECTOR = "selector"
MAX_TOKENS = 512
CASES = 3
DECIMALS = 3
ROWS_AT_ONCE = 8192


def cases(text: str, encoding: "Encoding") -> list[int]:
    """For each token, 0 in lower case, 1 with a capital and 2 in capitals. The base model cannot see this."""
    return [text[start:end][:1].isupper() + text[start + 1 : end].isupper() for start, end in encoding.offsets]


def read(texts: Sequence[str], configured_encoder: str) -> tuple[pl.Series, NDArray[np.float32]]:
    """Each text's `gist` (half-precision floats, as integers) and `tags`, and its vector by the base encoder."""
    adapter, bert = read_adapter(SELECTOR), _load(configured_encoder)
    encodings = bert.tokenizer.encode_batch(list(texts))
    lengths = np.array([len(encoding) for encoding in encodings], dtype=np.int64)
    firsts = np.cumsum(lengths) - lengths
    adapted, vectors = np.empty((2, len(texts), bert.width), dtype=np.float32)
    logits = np.empty((lengths.sum(), len(WORD_CLASSES) + len(MARKS)), dtype=np.float32)

    def keep(rows: list[int], outputs: list[NDArray[np.float32]]) -> None:
        adapted[rows], vectors[rows] = outputs[0].mean(axis=1), outputs[2].mean(axis=1)
        logits[firsts[rows, None] + np.arange(lengths[rows[0]])] = outputs[1]

    bert.in_batches(encodings, keep, case=list(map(cases, texts, encodings)))
    gists = np.tanh(adapter.linear("gist", adapted)).astype(np.float16)
    spans = np.array([span for encoding in encodings for span in encoding.offsets], dtype=np.uint32).reshape(-1, 2)
    classes, marks = np.split(logits, [len(WORD_CLASSES)], axis=1)
    pieces = pl.DataFrame(
        {
            "row": np.repeat(np.arange(len(texts)), lengths),
            "real": spans[:, 1] > 0,
            "start": spans[:, 0],
            "word_class": pl.Series(WORD_CLASSES, dtype=WORD_CLASS).gather(classes.argmax(axis=1)),
            **{mark: marks[:, at] >= np.log(least / (1 - least)) for at, (mark, least) in enumerate(MARKS.items())},
        }
    )
    tags = pieces.group_by("row", maintain_order=True).agg(tags=pl.struct(pl.exclude("real")).filter("real"))["tags"]
    readings = pl.DataFrame({"gist": gists.view(np.int16), "tags": tags.cast(TAGS)})
    return readings.to_struct(), vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def tagger(configured_encoder: str) -> Tagger:
    """Tags texts that are not stored, such as queries. The model is loaded on first use."""
    return lambda texts: read(texts.to_list(), configured_encoder)[0].struct.field("tags")


def weigh(gists: pl.Series, around: pl.DataFrame) -> pl.DataFrame:
    """The probability of each of VERDICTS, KINDS and SIGNS for each row of `surroundings`, from those read."""
    adapter, was_read = read_adapter(SELECTOR), around["read"].is_not_null().to_numpy()
    own = np.zeros((around.height, len(adapter.weights["gist.bias"])), dtype=np.float16)
    if len(gists):
        own[was_read] = gists.to_numpy().view(np.float16)
    own = np.hstack([own, around.select(pl.col(CUES).cast(pl.Float32)).to_numpy()])
    shown = np.tanh(adapter.linear("shown", own))
    sums = np.vstack([np.zeros_like(shown[:1]), shown.cumsum(axis=0)])
    starts, ends = (around.select(f"{name}_{side}" for name in STRETCHES).to_numpy() for side in ("from", "to"))

    def logits(rows: slice) -> NDArray[np.float64]:
        means = (sums[ends[rows]] - sums[starts[rows]]) / (ends[rows] - starts[rows]).clip(min=1)[..., None]
        hidden = adapter.linear("hidden", np.hstack([own[rows], means.reshape(len(means), -1)])).clip(min=0)
        return adapter.linear("outputs", np.hstack([own[rows], hidden]))

    found = np.vstack([logits(slice(start, start + ROWS_AT_ONCE)) for start in range(0, around.height, ROWS_AT_ONCE)])
    verdicts, kinds, signs = np.split(found, [len(VERDICTS), len(VERDICTS) + len(KINDS)], axis=1)
    shares = np.hstack([softmax(verdicts), softmax(kinds), (1 + np.tanh(signs / 2)) / 2])
    return pl.DataFrame(shares.round(DECIMALS).astype(np.float32), [*VERDICTS, *KINDS, *SIGNS], orient="row")


@cache
def _load(configured_encoder: str) -> "Int8Bert":
    return read_adapter(SELECTOR).load(configured_encoder, MAX_TOKENS)
