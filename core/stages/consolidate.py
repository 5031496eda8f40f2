"""The stage that turns a scope's accepted drafts into its memories, citations and people."""

from collections.abc import Iterator

import polars as pl

from memsift.errors import SecretError
from memsift.settings import Settings, differences
from memsift.stages.judge import Judged
from memsift.store.snapshot import Snapshot, among
from memsift.store.transaction import Transaction
from memsift.transforms.consolidation import Consolidated, consolidate
from memsift.transforms.outcomes import SENTENCE
from memsift.transforms.schemas import SPEAKERS
from memsift.transforms.secrets.masking import holds_secret

# Small scopes are consolidated together, up to about this many messages.
MESSAGES_AT_ONCE = 100_000
# A memory's id comes from its sentence's number. A language model can make several memories of one sentence, so for
# consolidation each further one gets a number that no message reaches.
_SENTENCES = 1 << 22
_DISTINCT_SENTENCE = pl.col("sentence") + _SENTENCES * pl.int_range(pl.len(), dtype=pl.Int32).over(SENTENCE)


def consolidate_scopes(store: Transaction, judged: Judged, settings: Settings) -> list[str]:
    """Rebuild the memories, citations and people of each scope that has changed, and name those scopes."""
    parts = store.read("parts")
    scopes = set(judged.scopes)
    if built_differently(store, settings, "consolidation", "index"):
        scopes.update(parts["scope"])
    if not scopes:
        return []
    for table in Consolidated._fields:
        store.remove(table, among("scope", list(scopes)))
    for batch in _batches(parts.filter(among("scope", list(scopes)))):
        these = among("scope", batch)
        messages = store.scan("messages").filter(these)
        result = consolidate(
            store.read("drafts", these, pl.col("accepted")).with_columns(sentence=_DISTINCT_SENTENCE),
            messages.filter((pl.col("role") == "user") | pl.col("trusted")).select(*SPEAKERS).unique().collect(),
            store.read("names", these),
            messages.group_by("scope").agg(latest_at=pl.col("sent_at").max()).collect(),
            settings.consolidation,
        )
        if result.memories.select(holds_secret(pl.col("text"), settings.secrets).any()).item():
            raise SecretError("A memory held a secret, so nothing was stored. Run `memsift run` with these settings.")
        result = result._replace(citations=result.citations.with_columns(pl.col("sentence") % _SENTENCES))
        for table, rows in result._asdict().items():
            store.append(table, rows)
    return sorted(scopes)


def built_differently(store: Snapshot, settings: Settings, *sections: str) -> bool:
    """Whether any of these sections differs from what the store was built with."""
    return any(change.startswith(sections) for change in differences(store.manifest.settings, settings))


def _batches(parts: pl.DataFrame) -> Iterator[pl.Series]:
    sizes = parts.group_by("scope").agg(pl.col("messages").sum()).sort("scope")
    for _, batch in sizes.group_by(pl.col("messages").cum_sum() // MESSAGES_AT_ONCE, maintain_order=True):
        yield batch["scope"]
