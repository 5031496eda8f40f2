"""The stage that turns a scope's accepted drafts into its memories, citations and people."""

from collections.abc import Iterator
from pathlib import Path

import polars as pl

from memsift.errors import SecretError
from memsift.models.adapter import adapter_digest
from memsift.models.pairs import PAIRS, relate
from memsift.settings import Settings, differences
from memsift.stages.corrections import corrected_drafts, current_corrections, erase_corrections
from memsift.stages.judge import Judged
from memsift.stages.score import base_encoder, embed
from memsift.store.cache import Cache
from memsift.store.snapshot import Snapshot, among
from memsift.store.transaction import Transaction
from memsift.transforms.consolidation import Consolidated, Models, consolidate
from memsift.transforms.schemas import RELATIONS, SPEAKERS
from memsift.transforms.secrets.masking import holds_secret

# Small scopes are consolidated together, up to about this many messages.
MESSAGES_AT_ONCE = 100_000
PAIR = pl.Struct({"first": pl.String, "then": pl.String, "likeness": pl.Float32})


def consolidate_scopes(store: Transaction, judged: Judged, settings: Settings) -> list[str]:
    """Rebuild the memories, citations and people of each scope that has changed, and name those scopes."""
    parts = store.read("parts")
    scopes = set(judged.scopes) | erase_corrections(store, settings)
    if built_differently(store, settings, "consolidation", "index"):
        scopes.update(parts["scope"])
    if not scopes:
        return []
    for table in Consolidated._fields:
        store.remove(table, among("scope", list(scopes)))
    for batch in _batches(parts.filter(among("scope", list(scopes)))):
        these = among("scope", batch)
        messages = store.scan("messages").filter(these)
        drafts = store.read("drafts", these, pl.col("accepted") | (pl.col("ends") & pl.col("reason").is_null()))
        corrections = current_corrections(store, these)
        result = consolidate(
            corrected_drafts(store, drafts, corrections, settings),
            messages.filter((pl.col("role") == "user") | pl.col("trusted")).select(*SPEAKERS).unique().collect(),
            store.read("names", these),
            messages.group_by("scope").agg(latest_at=pl.col("sent_at").max()).collect(),
            settings.consolidation,
            models(store.root, settings),
            corrections,
        )
        if result.memories.select(holds_secret(pl.col("text"), settings.secrets).any()).item():
            raise SecretError("A memory held a secret, so nothing was stored. Run `memsift run` with these settings.")
        for table, rows in result._asdict().items():
            store.append(table, rows)
    return sorted(scopes)


def models(root: Path, settings: Settings) -> Models:
    """The models behind the store's caches, so that a night pays only for the pairs that are new."""
    verdicts = Cache(root, f"pairs-{adapter_digest(PAIRS)}")

    def judge_pairs(unknown: list[str]) -> pl.Series:
        asked = pl.Series(unknown).str.json_decode(PAIR).struct.unnest()
        return pl.Series(relate(asked.drop("likeness").rows(), asked["likeness"].to_numpy(), settings.recall.reranker))

    def cached(pairs: pl.DataFrame) -> pl.DataFrame:
        if pairs.is_empty():
            return pl.DataFrame(schema=dict.fromkeys(RELATIONS, pl.Float32))
        keys = pairs.select(pl.struct(field.name for field in PAIR.fields).struct.json_encode()).to_series()
        found = verdicts.through(keys, judge_pairs)
        verdicts.merge_small_files()
        return pl.DataFrame(found.to_numpy(), RELATIONS, orient="row")

    return Models(lambda texts: embed(root, texts, base_encoder(settings)), cached)


def built_differently(store: Snapshot, settings: Settings, *sections: str) -> bool:
    """Whether any of these sections differs from what the store was built with."""
    return any(change.startswith(sections) for change in differences(store.manifest.settings, settings))


def _batches(parts: pl.DataFrame) -> Iterator[pl.Series]:
    sizes = parts.group_by("scope").agg(pl.col("messages").sum()).sort("scope")
    for _, batch in sizes.group_by(pl.col("messages").cum_sum() // MESSAGES_AT_ONCE, maintain_order=True):
        yield batch["scope"]
