"""The single write path of memories: every run, `add`, `forget` and `undo` ends here."""

from dataclasses import dataclass

import polars as pl

from memsift._version import __version__
from memsift.settings import Settings, as_built, to_record
from memsift.stages.brake import refuse_mass_removal
from memsift.stages.consolidate import consolidate_scopes
from memsift.stages.history import ERASED, changes, count_changes, erase_changes, quotes_erased_text
from memsift.stages.index import index
from memsift.stages.judge import Judged, mark_leaks, withdraw
from memsift.stages.llm import erase_replies
from memsift.stages.progress import Progress, silent
from memsift.stages.score import SENTENCE_CACHES
from memsift.store.cache import caches
from memsift.store.manifest import is_store
from memsift.store.run_files import write_held
from memsift.store.snapshot import Snapshot, among
from memsift.store.sweeping import sweep
from memsift.store.transaction import Transaction
from memsift.transforms.ids import digest


@dataclass(frozen=True)
class Published:
    """How the memories changed. It has no chat text."""

    added: int
    removed: int
    superseded: int
    memories: int
    active: int

    @classmethod
    def of(cls, store: Snapshot, changed: pl.DataFrame) -> "Published":
        active = store.count("memories", pl.col("status") == "active")
        return cls(**count_changes(changed), memories=store.count("memories"), active=active)


def publish(
    store: Transaction, judged: Judged, settings: Settings, *, allow_removal: bool, progress: Progress = silent
) -> Published:
    """Consolidate, index and commit, as a run does step by step."""
    scopes, changed = consolidate_checked(store, judged, settings, allow_removal=allow_removal)
    index(store, scopes, judged.part_ids, settings, progress=progress)
    commit(store, settings)
    return Published.of(store, changed)


def consolidate_checked(
    store: Transaction, judged: Judged, settings: Settings, *, allow_removal: bool
) -> tuple[list[str], pl.DataFrame]:
    """The scopes that were consolidated again, and how their memories changed. It raises if too many would go."""
    scopes = consolidate_scopes(store, judged, settings)
    changed = changes(store)
    if not allow_removal:
        refuse_mass_removal(store, changed, settings)
    return scopes, changed


def withdraw_erased(store: Transaction, settings: Settings, *, allow_removal: bool) -> pl.DataFrame:
    """For new messages alone: withdraw the memories of each part that lost text, until the next run judges it."""
    mark_leaks(store, settings)
    erased = store.read("progress", among("part_id", list(store.erased_parts)))
    withdraw(store, erased["part_id"])
    judged = Judged(tuple(erased["part_id"]), tuple(erased["scope"].unique()))
    built = as_built(store.manifest.settings, settings)
    scopes, changed = consolidate_checked(store, judged, built, allow_removal=allow_removal)
    index(store, scopes, judged.part_ids, built)
    return changed


def commit(store: Transaction, settings: Settings, *, built_with_them: bool = True) -> None:
    """Commit. Caches and history are cleaned first, so that a crash cannot leave erased text behind in them."""
    sentence_caches = caches(store.root, *SENTENCE_CACHES)
    if store.erases:
        erase_changes(store, quotes_erased_text(store))
        erase_replies(store, settings.secrets)
        in_use = store.scan("decisions").filter(pl.col("rule_reason").is_null()).select(key=digest("statement"))
        keys = in_use.collect()["key"]
        for cache in sentence_caches:
            cache.retain(among("key", keys))
    for cache in sentence_caches:
        cache.merge_small_files()
    if built_with_them:
        note_settings(store, settings)
    store.commit()


def hold(store: Transaction, changed: pl.DataFrame) -> Snapshot:
    """Give the transaction up, and keep only how it would have changed the memories. It returns the standing state."""
    shown = changed.with_columns(text=pl.when(quotes_erased_text(store)).then(pl.lit(ERASED)).otherwise("text"))
    sweep(store.root)
    if not is_store(store.root):  # an empty store, in which the held run can be seen
        first = Transaction(store.before).begin()
        first.purging = True
        first.commit()
    write_held(store.root, store.run_id, shown)
    return Snapshot.open(store.root)


def note_settings(store: Transaction, settings: Settings) -> None:
    """Keep what the memories are built with."""
    if not store.manifest.settings:
        store.manifest.judged_with = __version__
    store.manifest.settings = to_record(settings)
