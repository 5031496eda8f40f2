"""What most needs a person: new lasting memories, sentences nearest a threshold, and pairs that may conflict."""

import polars as pl

from memsift.recall.details import shown_messages
from memsift.stages.corrections import current_corrections
from memsift.store.snapshot import Snapshot, among
from memsift.transforms.consolidation.corrections import DRAFT, OF_ONE
from memsift.transforms.consolidation.memories import MEMORY_ID
from memsift.transforms.guards.decision import GateOptions
from memsift.transforms.outcomes import SENTENCE

NEW, CONFLICT = "new and lasting", "may conflict"
NEAR_LASTING, NEAR_STORED = "near gate.min_worth", "near gate.min_storable"
# How many turns each kind gets. What is barely stored matters least, since recall seldom returns it.
TURNS = {NEW: 3, NEAR_LASTING: 4, CONFLICT: 2, NEAR_STORED: 1}
SOURCE_CHARS = 600
ITEM = ("id", "later_id", "why", "now", "worth", "memory", "later", "scope", "speaker", "day", "source", "before")


def queue(store: Snapshot, gate: GateOptions, *, scope: str | None, limit: int) -> pl.DataFrame:
    """Rows of ITEM that have no verdict yet, the kinds in turn. A pair's source is that of its later statement."""
    in_scope = pl.lit(True) if scope is None else pl.col("scope") == scope
    corrections = current_corrections(store, in_scope)
    memories = store.read("memories", in_scope)
    citations = store.read("citations", in_scope).select("memory_id", *DRAFT, "primary")
    singles = _unreviewed(store, in_scope, memories, citations, corrections.filter(OF_ONE))

    def nearest(score: str, threshold: float) -> pl.DataFrame:
        near = singles.drop_nulls(score).sort((_logit(pl.col(score)) - _logit(pl.lit(threshold))).abs(), "id")
        return near.unique("memory", keep="first", maintain_order=True)

    kinds = {
        NEW: singles.filter(now="lasting").sort("observed_at", "id", descending=True, nulls_last=True),
        NEAR_LASTING: nearest("worth", gate.min_worth).filter(~pl.col("leans")),
        CONFLICT: _conflicts(store, in_scope, memories, citations, corrections),
        NEAR_STORED: nearest("storable", gate.min_storable).head(0 if gate.lasting_only else limit),
    }
    turns = (
        rows.head(limit).with_columns(why=pl.lit(why), turn=pl.int_range(pl.len()) / TURNS[why])
        for why, rows in kinds.items()
    )
    items = pl.concat(turns, how="diagonal").sort("turn", maintain_order=True)
    items = items.unique(["id", "later_id"], keep="first", maintain_order=True).head(limit)
    return _with_sources(store, items).with_columns(pl.col("worth").cast(pl.Float64).round(2)).select(ITEM)


def _logit(score: pl.Expr) -> pl.Expr:
    score = score.cast(pl.Float64).clip(0.001, 0.999)
    return (score / (1 - score)).log()


def _unreviewed(
    store: Snapshot, in_scope: pl.Expr, memories: pl.DataFrame, citations: pl.DataFrame, corrections: pl.DataFrame
) -> pl.DataFrame:
    """The active memories that the models chose, and the drafts that only the selector's thresholds keep out."""
    by_models = ~pl.col("trusted") & ~pl.col("asked_for") & pl.col("reason").is_null()
    columns = ("scope", *DRAFT, "observed_at", "worth", "storable", "leans", "text")
    drafts = store.scan("drafts").filter(in_scope, by_models).select(columns).collect()
    seen = citations.join(corrections, on=DRAFT, how="semi")
    active = memories.filter(status="active").join(seen, on="memory_id", how="anti")
    stored = (
        active.select("memory_id", "worth", memory="text", now="tier")
        .join(citations.filter("primary"), on="memory_id")
        .join(drafts.drop("worth"), on=DRAFT)
        .rename({"memory_id": "id"})
    )
    unselected = store.scan("decisions").filter(in_scope, pl.col("stage") == "selection").select(SENTENCE).collect()
    dropped = (
        drafts.join(unselected, on=SENTENCE, how="semi")
        .join(pl.concat([citations.select(DRAFT), corrections.select(DRAFT)]), on=DRAFT, how="anti")
        .with_columns(id=MEMORY_ID, memory="text", now=pl.lit("dropped"))
    )
    return pl.concat([stored.select(dropped.columns), dropped])


def _conflicts(
    store: Snapshot, in_scope: pl.Expr, memories: pl.DataFrame, citations: pl.DataFrame, corrections: pl.DataFrame
) -> pl.DataFrame:
    """Active memories with a later statement that may replace them, the likeliest first and lasting ones before all."""
    active = memories.filter(status="active").select("memory_id", "worth", memory="text", now="tier")
    changes = store.read("changes", in_scope, ~pl.col("applied"))
    said = store.read("decisions", among("message_id", changes["message_id"])).select(*SENTENCE, "statement")
    return (
        changes.join(active, on="memory_id")
        .join(active.select(later_id="memory_id", later="memory"), on="later_id", how="left")
        .filter(pl.col("later_id").is_null() | pl.col("later").is_not_null())
        .join(citations.rename({"memory_id": "later_id"}), on=["later_id", *SENTENCE], how="left")
        .join(said, on=SENTENCE)
        .with_columns(pl.col("fact").fill_null(0), later=pl.coalesce("later", "statement"))
        .with_columns(later_id=MEMORY_ID)
        .join(corrections, on=["memory_id", "later_id"], how="anti")
        .sort(pl.col("now") == "lasting", "score", "memory_id", "later_id", descending=True)
        .select("scope", *SENTENCE, "later_id", "later", "memory", "now", "worth", id="memory_id")
    )


def _with_sources(store: Snapshot, items: pl.DataFrame) -> pl.DataFrame:
    messages = store.read("messages", among("message_id", items["message_id"]))
    # Only what a run has judged is shown, since another message may hold something that its speaker opted out of.
    judged = store.scan("decisions").filter(among("part_id", messages["part_id"])).select("message_id").collect()
    previous = messages.select("part_id", pl.col("position") - 1)
    before = store.read("messages", among("message_id", judged["message_id"].unique()))
    before = shown_messages(store, before.join(previous, on=["part_id", "position"], how="semi"))
    speaker, text = pl.coalesce("speaker_name", "speaker"), pl.col("text").str.replace_all(r"\s+", " ")
    leads = before.select(
        "part_id", pl.col("position") + 1, before=pl.format("{}: {}", speaker, text.str.tail(SOURCE_CHARS // 2))
    )
    sources = shown_messages(store, messages).select(
        "message_id", "part_id", "position", speaker=speaker, day=pl.col("sent_at").dt.date(), source=text
    )
    own = store.read("decisions", among("message_id", items["message_id"])).select(*SENTENCE, own=text)
    # Of a long message, the stretch around the sentence is shown.
    at = pl.col("source").str.split(pl.col("own")).list.first().str.len_chars().cast(pl.Int64)
    start = pl.min_horizontal(at - SOURCE_CHARS // 3, pl.col("source").str.len_chars().cast(pl.Int64) - SOURCE_CHARS)
    return (
        items.join(sources, on="message_id", maintain_order="left")
        .join(own, on=SENTENCE, maintain_order="left")
        .join(leads, on=["part_id", "position"], how="left", maintain_order="left")
        .with_columns(pl.col("source").str.slice(start.clip(lower_bound=0), SOURCE_CHARS))
    )
