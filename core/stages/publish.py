"""The single write path of memories: every run, `add` and `forget` ends here."""

from dataclasses import dataclass

import polars as pl

from memsift.errors import MemsiftError
from memsift.settings import Settings, as_built, differences, to_record
from memsift.stages.consolidate import built_differently, consolidate_scopes
from memsift.stages.index import update_index
from memsift.stages.judge import Judged, mark_leaks, withdraw
from memsift.stages.llm import erase_replies
from memsift.stages.progress import Progress, silent
from memsift.stages.score import SENTENCE_CACHES
from memsift.store.cache import caches
from memsift.store.snapshot import among
from memsift.store.transaction import Transaction
from memsift.transforms.ids import digest

# Below this, a few memories are already a large share of a store.
PROTECTED_FROM = 100


@dataclass(frozen=True)
class Published:
    """How the memories changed. It has no chat text."""

    added: int
    removed: int
    memories: int
    active: int


def publish(
    store: Transaction, judged: Judged, settings: Settings, *, allow_removal: bool, progress: Progress = silent
) -> Published:
    """Consolidate, index and commit."""
    scopes = consolidate_scopes(store, judged, settings)
    added, removed = (rows.height for rows in changes(store)) if scopes else (0, 0)
    if removed and not allow_removal:
        refuse_mass_removal(store, settings)
    if scopes:
        everything = built_differently(store, settings, "encoder", "index", "time")
        update_index(store, scopes, judged.part_ids, settings, everything=everything, progress=progress)
    _tidy_caches(store, settings)
    store.manifest.settings = to_record(settings)
    store.commit()
    return Published(added, removed, store.count("memories"), store.count("memories", pl.col("status") == "active"))


def publish_ingest(store: Transaction, settings: Settings, *, allow_removal: bool) -> None:
    """Commit new messages alone. Memories of a part that lost text are withdrawn until the next run judges it."""
    mark_leaks(store, settings)
    erased = store.read("progress", among("part_id", list(store.erased_parts)))
    if erased.is_empty():
        _tidy_caches(store, settings)
        store.commit()
        return
    withdraw(store, erased["part_id"])
    judged = Judged(tuple(erased["part_id"]), tuple(erased["scope"].unique()))
    publish(store, judged, as_built(store.manifest.settings, settings), allow_removal=allow_removal)


def changes(store: Transaction) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The memories that this transaction adds, and those that it removes."""
    now, before = (state.scan("memories").select("memory_id", "scope", "text") for state in (store, store.before))
    return now.join(before, on="memory_id", how="anti").collect(), before.join(
        now, on="memory_id", how="anti"
    ).collect()


def refuse_mass_removal(store: Transaction, settings: Settings) -> None:
    """Raise if the transaction would lose more of the store than `run.max_removed_share`."""
    # A memory that is only reworded gets a new id, so count those of which no source sentence is cited any more.
    total = store.before.count("memories")
    cited = store.scan("citations").select("message_id", "sentence")
    surviving = store.before.scan("citations").join(cited, on=["message_id", "sentence"], how="semi")
    lost = total - surviving.select(pl.col("memory_id").n_unique()).collect().item()
    if total < PROTECTED_FROM or lost <= total * settings.run.max_removed_share:
        return
    causes = differences(store.manifest.settings, settings)
    if store.manifest.cleaned_with != store.before.manifest.cleaned_with:
        causes.append("exclude.* or secrets.patterns")
    why = f"Settings that differ: {', '.join(causes)}" if causes else "The settings are the same, so check the input"
    raise MemsiftError(
        f"This run would remove {lost} of {total} memories, so nothing was changed. {why}. "
        "Pass --allow-removal if that is intended."
    )


def _tidy_caches(store: Transaction, settings: Settings) -> None:
    """Runs before the commit, so that a crash cannot leave erased text behind in a cache."""
    if store.erased_parts or store.manifest.cleaned_with != store.before.manifest.cleaned_with:
        erase_replies(store, settings.secrets)
    sentence_caches = caches(store.root, *SENTENCE_CACHES)
    if store.erased_parts:
        in_use = store.scan("decisions").filter(pl.col("rule_reason").is_null()).select(key=digest("statement"))
        keys = in_use.collect()["key"]
        for cache in sentence_caches:
            cache.retain(among("key", keys))
    for cache in sentence_caches:
        cache.merge_small_files()
