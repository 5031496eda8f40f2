"""Keeps the search index in step with the memories."""

from collections.abc import Iterator, Sequence
from itertools import chain

import numpy as np
import polars as pl

from memsift._version import __version__
from memsift.models.encoder import search_prompts
from memsift.settings import Settings
from memsift.stages.consolidate import built_differently
from memsift.stages.progress import Progress, silent
from memsift.stages.score import embed
from memsift.store.snapshot import Snapshot, among
from memsift.store.transaction import Transaction
from memsift.transforms.consolidation.corrections import as_searched
from memsift.transforms.schemas import MEMORIES, SENTENCES
from memsift.transforms.search.documents import documents
from memsift.transforms.search.terms import term_counts

# After this many updates in place, the table is written afresh without its old versions.
MAX_UPDATES = 10
MEMORIES_AT_ONCE = 10_000


def index(
    store: Transaction,
    scopes: list[str],
    part_ids: Sequence[str],
    settings: Settings,
    *,
    in_place: bool = True,
    progress: Progress = silent,
) -> None:
    """Bring the index up to date with the scopes that were consolidated again."""
    if scopes or (store.erases and store.manifest.index):
        everything = built_differently(store, settings, "encoder", "index", "time")
        update_index(store, scopes, part_ids, settings, everything=everything, progress=progress, in_place=in_place)


def update_index(
    store: Transaction,
    scopes: list[str],
    part_ids: Sequence[str],
    settings: Settings,
    *,
    everything: bool,
    progress: Progress,
    in_place: bool = True,
) -> None:
    """Index the memories of `scopes` that changed, or whose surroundings in `part_ids` did, or `everything`.

    An update `in_place` is quick, but stays among the table's versions if the transaction is never committed.
    """
    from memsift.store import vector_index

    these = among("scope", scopes)
    now, before = _anchored(store, these), _anchored(store.before, these)
    store.replace("terms", these, term_counts(now))
    # An index that an earlier release wrote has other columns, and is built again whole.
    reusable = store.manifest.index is not None and not everything and store.manifest.indexed_with == __version__
    store.manifest.indexed_with = __version__
    if reusable:
        same = now.select("memory_id", "state").join(before.select("memory_id", "state"), on=["memory_id", "state"])
        changed = now.filter(~among("memory_id", same["memory_id"]) | among("part_id", list(part_ids)))
    else:
        changed = _anchored(store, pl.lit(True))
    removed = before.join(now, on="memory_id", how="anti")["memory_id"]
    batches = _documents(store, changed, settings, progress)

    largest, was_largest = _largest_scope(store), _largest_scope(store.before)
    outgrown = was_largest <= vector_index.EXACT_ROWS < largest or changed.height > store.before.count("memories")
    worn = store.manifest.index_updates >= MAX_UPDATES
    if reusable and largest and in_place and not (store.erases or worn or outgrown):
        if changed.height or len(removed):
            vector_index.upsert(store, batches, removed)
        return
    outdated = pl.concat([changed["memory_id"], removed])
    kept = vector_index.VectorIndex(store.before).rows_except(outdated) if reusable else ()
    vector_index.rewrite(store, chain(kept, batches), largest)


def _anchored(store: Snapshot, where: pl.Expr) -> pl.DataFrame:
    """Memories with the sentence whose wording they have, and `state`, which differs if anything of that does."""
    anchors = store.scan("citations").filter(where, "primary").select("memory_id", "part_id", "message_id", "sentence")
    memories = store.scan("memories").filter(where).join(anchors, on="memory_id")
    return memories.with_columns(state=pl.struct(*MEMORIES, "message_id", "sentence").hash()).collect()


def _documents(
    store: Snapshot, memories: pl.DataFrame, settings: Settings, progress: Progress
) -> Iterator[pl.DataFrame]:
    # Parts that were judged together are read together, which touches the fewest files.
    sizes = (
        store.read("progress")
        .select("part_id")
        .join(memories.group_by("part_id").len(), on="part_id", maintain_order="left")
    )
    done, prompt = 0, search_prompts(settings.encoder.model).passage
    for _, parts in sizes.group_by(pl.col("len").cum_sum() // MEMORIES_AT_ONCE, maintain_order=True):
        progress("Indexing memories", done, memories.height)
        these = among("part_id", parts["part_id"])
        decisions = store.scan("decisions").filter(these).select(*SENTENCES, "rule_reason")
        sentences = decisions.sort("part_id", "position", "sentence").collect()
        searched, sentences = as_searched(memories.filter(these), sentences)
        passed = sentences["rule_reason"].is_null()
        known = embed(store.root, sentences["statement"].filter(passed), settings.encoder, prompt=prompt)
        vectors = np.zeros((sentences.height, known.shape[1]), dtype=np.float32)
        vectors[passed.to_numpy()] = known
        yield documents(searched, sentences, vectors, settings.index, settings.time.zone)
        done += int(parts["len"].sum())
    progress("Indexing memories", done, done)


def _largest_scope(store: Snapshot) -> int:
    return int(store.scan("memories").group_by("scope").len().select(pl.col("len").max()).collect().item() or 0)
