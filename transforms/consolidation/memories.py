"""Fold the drafts of whole scopes into memories."""

from typing import NamedTuple

import polars as pl

from memsift.transforms.consolidation.attribution import attribute
from memsift.transforms.consolidation.changes import Models, verdicts
from memsift.transforms.consolidation.corrections import settle_corrected, with_corrected_status
from memsift.transforms.consolidation.options import ConsolidationOptions
from memsift.transforms.consolidation.people import directory
from memsift.transforms.ids import digest
from memsift.transforms.schemas import CHANGES, CITATIONS, MEMORIES, MEMORY_TYPES, SPEAKERS, TIME

# A memory's id comes from its sentence's number. Each further fact of a sentence gets one that no message reaches.
_SENTENCES = 1 << 22
MEMORY_ID = digest("scope", "message_id", pl.col("sentence") + _SENTENCES * pl.col("fact").cast(pl.Int64))


class Consolidated(NamedTuple):
    """Frames with the columns of MEMORIES, CITATIONS, PEOPLE and CHANGES."""

    memories: pl.DataFrame
    citations: pl.DataFrame
    people: pl.DataFrame
    changes: pl.DataFrame


def consolidate(
    drafts: pl.DataFrame,
    speakers: pl.DataFrame,
    names: pl.DataFrame,
    latest: pl.DataFrame,
    options: ConsolidationOptions,
    models: Models,
    corrections: pl.DataFrame | None = None,
) -> Consolidated:
    """Attribute, merge, supersede and expire the drafts of whole scopes. One not `accepted` can only end another.

    `latest` holds each scope's `latest_at`, against which lifetimes run. The result depends neither on the order of
    rows nor on which other scopes share the call.
    """
    known = directory(pl.concat(frame.select(list(SPEAKERS)) for frame in (speakers, drafts)).unique(), names)
    drafts = (
        drafts.join(
            known.handles.select("scope", "speaker", speaker_id="person_id"), on=["scope", "speaker"], nulls_equal=True
        )
        .sort("scope", "observed_at", "conversation_id", "position", "message_id", "sentence", "fact")
        .with_row_index("order")
    )
    attributed, people = attribute(drafts, known, options.team_size)
    drafts = drafts.drop("people").hstack(attributed).pipe(_with_occasions).with_columns(own_id=MEMORY_ID)
    drafts, changes = settle_corrected(drafts, verdicts(drafts, models), corrections, options)

    # The wording is that of the first person to say it of themselves; the id stays with whoever said it first.
    standing = pl.col("order").cast(pl.Int64) + (pl.col("trust") != "fact").cast(pl.Int64) * drafts.height
    drafts = drafts.with_columns(
        memory_id=pl.when("accepted").then("memory_id"), primary=standing == standing.min().over("first")
    )
    later = drafts.select("message_id", "sentence", later="order", later_id="memory_id", changed_at="observed_at")
    changes = changes.join(later, on="later", maintain_order="left").join(
        drafts.select("scope", "memory_id", first="order"), on="first", maintain_order="left"
    )
    drafts = drafts.filter("accepted")
    memories = _with_status(_merge(drafts), changes.filter("applied"), latest, options).pipe(with_corrected_status)
    return Consolidated(memories.select(list(MEMORIES)), _citations(drafts), people, changes.select(list(CHANGES)))


def _with_occasions(drafts: pl.DataFrame) -> pl.DataFrame:
    """Add what keeps like wordings apart: who the `teller` was, and whether it `recurs` and so holds for one `day`."""
    undated_event = (
        (pl.col("type") == "event") & pl.col("event_start").is_null() & (pl.col("worth") < 0.5).fill_null(False)
    )
    day = pl.coalesce(pl.col("observed_at").dt.date().cast(pl.String), "conversation_id")
    return drafts.with_columns(
        crowd=pl.int_range(pl.len()).over("holder"),
        day=day,
        recurs=(undated_event | pl.col("leans") | pl.col("anyone")).any().over("scope", "gist", day),
        # "Bob likes my car" depends on who says it.
        teller=pl.when(pl.col("personal") & ~pl.col("cast").eq(pl.col("speaker_id").hash())).then("speaker_id"),
    )


def _citations(drafts: pl.DataFrame) -> pl.DataFrame:
    joined = (
        drafts.drop_nulls("continued")
        .drop("message_id", "sentence")
        .unnest("continued")
        .with_columns(primary=False, fact=0)
    )
    cited = pl.concat([drafts.select(list(CITATIONS)), joined.select(list(CITATIONS))])
    return cited.sort("scope", maintain_order=True)


def _merge(drafts: pl.DataFrame) -> pl.DataFrame:
    """The primary draft of each memory, with what its repeats add."""
    sources = (
        drafts.select("first", "primary", "source_message_ids")
        .sort("primary", descending=True, maintain_order=True)
        .explode("source_message_ids")
        .unique(["first", "source_message_ids"], keep="first", maintain_order=True)
        .group_by("first")
        .agg("source_message_ids")
    )
    return (
        drafts.with_columns(
            pl.col("observed_at").min().over("first"),
            pl.col("confidence", "worth", "tier").max().over("first"),  # "lasting" sorts after "detail"
            last_said=pl.col("observed_at").max().over("first"),
            source_username="speaker",
            source_display_name=pl.coalesce("speaker_name", "speaker"),
        )
        .with_columns(instruction=pl.col("instruction") & (pl.col("tier") == "lasting"))
        .filter("primary")
        .drop("source_message_ids")
        .join(sources, on="first", maintain_order="left")
    )


def _with_status(
    memories: pl.DataFrame, applied: pl.DataFrame, latest: pl.DataFrame, options: ConsolidationOptions
) -> pl.DataFrame:
    """Add `status`, `superseded_by` and `valid_until`."""
    lifetimes = {kind: getattr(options, f"{kind}_days") or None for kind in MEMORY_TYPES}
    days = pl.col("type").replace_strict(lifetimes, default=None, return_dtype=pl.Int64)
    event_over = (pl.col("event_end") + pl.duration(days=1)).cast(pl.Datetime("us")).dt.replace_time_zone("UTC")
    expiry = pl.max_horizontal("last_said", event_over) + pl.duration(days=days)
    superseded, expired = pl.col("applied").is_not_null(), expiry <= pl.col("latest_at")
    successors = applied.select("first", "applied", "changed_at", superseded_by="later_id")
    return (
        memories.join(successors, on="first", how="left", maintain_order="left")
        .join(latest.select("scope", pl.col("latest_at").cast(TIME)), on="scope", how="left", maintain_order="left")
        .with_columns(
            status=pl.when(superseded)
            .then(pl.lit("superseded"))
            .when(expired)
            .then(pl.lit("expired"))
            .otherwise(pl.lit("active")),
            valid_until=pl.when(superseded).then("changed_at").when(expired).then(expiry),
        )
    )
