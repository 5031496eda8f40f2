"""The documented tables, as users see them: in a fixed order, and without the store's bookkeeping."""

from collections.abc import Callable

import polars as pl

from memsift.store.snapshot import Snapshot
from memsift.transforms.schemas import MESSAGES

CONVERSATION_ORDER = ("scope", "conversation_id", "position")


def _about(store: Snapshot) -> pl.LazyFrame:
    edges = store.scan("memories").select("scope", "memory_id", person_id="subject_person_ids", name="subject_names")
    return edges.explode("person_id", "name").drop_nulls("person_id").sort("scope", "memory_id", "person_id")


def _skips(store: Snapshot) -> pl.LazyFrame:
    scopes = store.scan("sources").select("scope", "origin")
    return scopes.join(store.scan("skips"), on="origin", maintain_order="right").drop("origin")


def _provenance(store: Snapshot) -> pl.LazyFrame:
    seen = store.scan("sightings").filter(~pl.col("deleted"), pl.col("replaced_in").is_null())
    held = seen.join(store.scan("messages").select("scope", "message_id"), on="message_id")
    files = held.join(store.scan("imports").select("run", "origin", "file"), on=["run", "origin"], how="left")
    runs = files.join(store.scan("history").select("run", "run_id"), on="run", how="left")
    return (
        runs.sort("scope", "message_id", "run", "file")
        .select("scope", "message_id", "run_id", "file")
        .unique(maintain_order=True)
    )


VIEWS: dict[str, Callable[[Snapshot], pl.LazyFrame]] = {
    "messages": lambda store: store.scan("messages").select(*MESSAGES).sort(CONVERSATION_ORDER),
    "decisions": lambda store: store.scan("decisions").sort(*CONVERSATION_ORDER, "sentence"),
    "memories": lambda store: store.scan("memories").sort("scope", "observed_at", "memory_id"),
    "people": lambda store: store.scan("people").sort("scope", "name", "person_id"),
    "about": _about,
    "skips": _skips,
    "provenance": _provenance,
}


def view(store: Snapshot, name: str) -> pl.LazyFrame:
    """One of `VIEWS`."""
    return VIEWS[name](store)
