"""For each draft, the few earlier ones that it may replace or repeat.

Every search looks back over a fixed number of drafts, so the work grows in step with the scope, and a draft's
candidates never change when later ones arrive.
"""

import numpy as np
import polars as pl
from numpy.typing import NDArray

NEAREST, BY_TOPIC, KEPT = 3, 6, 3
LOOK_BACK, BLOCK = 1536, 512
# Whole numbers multiply exactly, so a likeness does not depend on the rows beside it.
STEPS = 512
# The more that someone has said, the likelier it is that two statements are alike by chance.
LEAST_LIKENESS, LIKENESS_PER_TENFOLD = 0.1, 0.135

Vectors = NDArray[np.float32]


def candidates(drafts: pl.DataFrame, vectors: Vectors) -> pl.DataFrame:
    """Rows of `earlier`, `later` and `likeness`, each draft known by its `order`, which is its row in `vectors`."""
    vectors = np.round(vectors * STEPS)
    lasting = drafts.filter((pl.col("tier") == "lasting") | ~pl.col("accepted"))
    ended = _just_ended(drafts)
    found = pl.concat([_nearest(drafts, vectors), _nearest(lasting, vectors), _same_topic(drafts), ended]).unique()
    likeness = np.zeros(found.height, dtype=np.float32)
    for start in range(0, found.height, BLOCK * 16):
        earlier, later = found.slice(start, BLOCK * 16).to_numpy().T
        likeness[start : start + len(later)] = np.einsum("ij,ij->i", vectors[earlier], vectors[later]) / STEPS**2
    crowd = pl.lit(drafts["crowd"]).gather("later")
    least = LEAST_LIKENESS + LIKENESS_PER_TENFOLD * crowd.clip(1, LOOK_BACK).log10()
    adjacent = pl.struct("earlier", "later").is_in(ended.to_struct().implode())
    return found.with_columns(likeness=likeness).filter((pl.col("likeness") >= least) | adjacent)


def closest(pairs: pl.DataFrame) -> pl.DataFrame:
    """Of each draft's candidates, those that the model is asked about."""
    ranked = pairs.sort("later", "likeness", "earlier", descending=[False, True, True])
    return ranked.filter(pl.int_range(pl.len()).over("later") < KEPT)


def _nearest(drafts: pl.DataFrame, vectors: Vectors) -> pl.DataFrame:
    """The closest among the recent drafts of the same `holder`."""
    ordered = drafts.sort("holder", "order").select("order", "accepted", pl.col("holder").rle_id())
    order, accepted, holder = (column.to_numpy() for column in ordered)
    pairs = [np.empty((0, 2), dtype=order.dtype)]
    for start in range(0, len(order), BLOCK):
        rows = np.arange(start, min(start + BLOCK, len(order)))
        past = np.arange(max(start - LOOK_BACK, np.searchsorted(holder, holder[start])), rows[-1] + 1)
        distance = rows[:, None] - past
        allowed = (distance > 0) & (distance <= LOOK_BACK) & (holder[rows, None] == holder[past]) & accepted[past]
        likeness = np.where(allowed, vectors[order[rows]] @ vectors[order[past]].T, -np.inf)[:, ::-1]
        for _ in range(NEAREST):
            best = np.arange(len(rows)), likeness.argmax(axis=1)
            pairs.append(np.column_stack([order[past[::-1][best[1]]], order[rows]])[np.isfinite(likeness[best])])
            likeness[best] = -np.inf
    return pl.DataFrame(np.vstack(pairs), dict.fromkeys(("earlier", "later"), pl.UInt32), orient="row")


def _just_ended(drafts: pl.DataFrame) -> pl.DataFrame:
    """An ending, after a task of its speaker's. "Take that off my list" is like nothing, but points at the task."""
    task = pl.when("accepted", type="task").then("order").shift().over("scope", "speaker_id")
    return drafts.select(earlier=pl.when("ends").then(task), later="order").drop_nulls()


def _same_topic(drafts: pl.DataFrame) -> pl.DataFrame:
    """The last drafts of the scope, however old and whoever said them, that share a noun or a name."""
    uses = drafts.select("order", "scope", topic="topics").explode("topic").drop_nulls("topic")
    uses = uses.sort("scope", "topic", "order").select(later="order", topic=pl.struct("scope", "topic").rle_id())
    return pl.concat(
        uses.select(
            earlier=pl.when(pl.col("topic").shift(steps) == pl.col("topic")).then(pl.col("later").shift(steps)),
            later="later",
        )
        for steps in range(1, BY_TOPIC + 1)
    ).drop_nulls()
