"""Refusing a run that would remove much of a store, and telling that from a new release that judges otherwise."""

import json

import polars as pl

from memsift import data
from memsift._version import __version__
from memsift.errors import MemsiftError
from memsift.settings import Settings, changed, differences, flat, to_record
from memsift.stages.consolidate import consolidate_scopes
from memsift.stages.judge import Judged, judge
from memsift.store.snapshot import Snapshot, among
from memsift.store.transaction import Transaction

# Below this, a few memories are already a large share of a store.
PROTECTED_FROM = 100


def earlier_release(store: Snapshot) -> str | None:
    """The release that last judged the store, if that is not this one."""
    release = store.manifest.judged_with or "0.1.0"  # which did not say
    return release if store.manifest.settings and release != __version__ else None


def refuse_mass_removal(store: Transaction, changes: pl.DataFrame, settings: Settings) -> None:
    """Raise if the transaction would lose more of the store than `run.max_removed_share`."""
    total, removed = store.before.count("memories"), changes.filter(change="removed")["memory_id"]
    limit = total * settings.run.max_removed_share
    if total < PROTECTED_FROM or len(removed) <= limit:
        return
    # A memory can get a new id and stay, and an id can stay while an edit puts another memory in its place.
    overwritten = store.read("memories", among("memory_id", removed))["memory_id"]
    lost = set(removed) - _surviving(store) | set(overwritten)
    if len(lost) > limit and earlier_release(store.before):
        lost = _not_through_the_release(store, lost, settings)
    if len(lost) <= limit:
        return
    causes = differences(store.manifest.settings, settings)
    if len({state.manifest.cleaned_with.partition("-")[0] for state in (store, store.before)}) > 1:
        causes.append("exclude.* or secrets.patterns")
    why = f"Settings that differ: {', '.join(causes)}" if causes else "The settings are the same, so check the input"
    raise MemsiftError(
        f"This run would remove {len(lost)} of {total} memories, so nothing was changed. {why}. "
        "Pass --allow-removal if that is intended."
    )


def _surviving(store: Transaction) -> set[str]:
    """The earlier memories of which a source sentence is still cited."""
    cited = store.scan("citations").select("message_id", "sentence")
    surviving = store.before.scan("citations").join(cited, on=["message_id", "sentence"], how="semi")
    return set(surviving.select("memory_id").collect().to_series())


def _not_through_the_release(store: Transaction, lost: set[str], settings: Settings) -> set[str]:
    """Those of the lost memories whose message has changed or gone, or that the former settings would have kept."""
    now, before = (state.scan("messages").select("message_id", "text") for state in (store, store.before))
    altered = before.join(now, on=["message_id", "text"], how="anti")
    citing = store.before.scan("citations").join(altered, on="message_id", how="semi")
    counted = set(citing.select("memory_id").collect().to_series())
    if (former := _former_settings(store.before, settings)) != settings:
        trial = store.fork()
        judge(trial, changed(former, {"run.settle_minutes": 0}))
        consolidate_scopes(trial, Judged(scopes=tuple(trial.read("parts")["scope"].unique())), former)
        counted |= _surviving(trial) - _surviving(store)
    return lost & counted


def _former_settings(store: Snapshot, settings: Settings) -> Settings:
    """`settings` without what the user has changed since the last run. A default that has moved is the release's."""
    was, defaults, now = store.manifest.settings, flat(Settings()), flat(settings)
    old_defaults = json.loads((data.ROOT / "defaults-0.1.0.json").read_text(encoding="utf-8"))
    former = {}
    for name, recorded in to_record(settings).items():
        if name not in now or name == "encoder.digest" or was.get(name, defaults[name]) == recorded:
            continue
        if name not in was:
            former[name] = defaults[name]
        elif (was[name], now[name]) != (old_defaults.get(name), defaults[name]):
            former[name] = was[name]
    return changed(settings, former) if former else settings
