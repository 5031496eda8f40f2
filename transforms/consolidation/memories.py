"""Fold the drafts of whole scopes into memories."""

from typing import NamedTuple

import polars as pl

from memsift.transforms.consolidation.attribution import attribute
from memsift.transforms.consolidation.changes import supersessions
from memsift.transforms.consolidation.options import ConsolidationOptions
from memsift.transforms.consolidation.people import directory
from memsift.transforms.ids import digest
from memsift.transforms.schemas import CITATIONS, MEMORIES, MEMORY_TYPES, SPEAKERS, TIME


class Consolidated(NamedTuple):
    """Frames with the columns of MEMORIES, CITATIONS and PEOPLE."""

    memories: pl.DataFrame
    citations: pl.DataFrame
    people: pl.DataFrame


def consolidate(
    drafts: pl.DataFrame,
    speakers: pl.DataFrame,
    names: pl.DataFrame,
    latest: pl.DataFrame,
    options: ConsolidationOptions,
) -> Consolidated:
    """Attribute, merge, supersede and expire the accepted drafts of whole scopes, which `annotate` has been through.

    `latest` holds each scope's `latest_at`, against which lifetimes run. The result depends neither on the order of
    rows nor on which other scopes share the call.
    """
    known = directory(pl.concat(frame.select(list(SPEAKERS)) for frame in (speakers, drafts)).unique(), names)
    drafts = (
        drafts.join(
            known.handles.select("scope", "speaker", speaker_id="person_id"), on=["scope", "speaker"], nulls_equal=True
        )
        .sort("scope", "observed_at", "conversation_id", "position", "message_id", "sentence")
        .with_row_index("order")
    )
    subjects, actors, people = attribute(drafts, known, options.team_size)
    cast = actors.group_by("order").agg(cast=pl.col("actor").unique().hash().sum(), anyone=pl.col("anyone").any())
    drafts = (
        drafts.join(supersessions(drafts, actors), on="order", how="left", maintain_order="left")
        .drop("mentions", "assertions")
        .join(subjects, on="order", how="left", maintain_order="left")
        .join(cast, on="order", how="left", maintain_order="left")
        .with_columns(pl.col("subject_person_ids", "subject_names").fill_null([]), pl.col("trust").fill_null("fact"))
        .pipe(_group_repeats)
    )
    memories = _with_status(_merge(drafts), drafts, latest, options)
    return Consolidated(memories.select(list(MEMORIES)), drafts.select(list(CITATIONS)), people)


def _group_repeats(drafts: pl.DataFrame) -> pl.DataFrame:
    """Add `first` (the order of the earliest draft that says the same), `memory_id` and `primary`."""
    order, day = pl.col("order"), pl.col("observed_at").dt.date().cast(pl.String)
    occasion = (
        pl.when(pl.col("repeats") == "never")
        .then(pl.concat_str("conversation_id", day, "text", ignore_nulls=True))  # its wording holds its context
        .when((pl.col("repeats") == "daily") | pl.col("anyone"))
        .then(pl.coalesce(day, "conversation_id"))
    )
    # Sharing `ended_by` keeps the second stay of "Oslo, Porto, Oslo" apart from the first.
    same = pl.struct(
        "scope",
        "cast",
        "gist",
        "event_start",
        "event_end",
        "ended_by",
        occasion=occasion,
        teller=pl.when(pl.col("personal") | pl.col("cast").is_null()).then("speaker_id"),
    )
    # The wording is that of the first person to say it of themselves; the id stays with whoever said it first.
    standing = order.cast(pl.Int64) + (pl.col("trust") != "fact").cast(pl.Int64) * drafts.height
    return drafts.with_columns(first=order.min().over(same)).with_columns(
        memory_id=digest("scope", "message_id", "sentence").gather("first"),
        primary=standing == standing.min().over("first"),
    )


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
            pl.col("confidence").max().over("first"),
            last_said=pl.col("observed_at").max().over("first"),
            source_username="speaker",
            source_display_name=pl.coalesce("speaker_name", "speaker"),
        )
        .filter("primary")
        .drop("source_message_ids")
        .join(sources, on="first", maintain_order="left")
    )


def _with_status(
    memories: pl.DataFrame, drafts: pl.DataFrame, latest: pl.DataFrame, options: ConsolidationOptions
) -> pl.DataFrame:
    """Add `status`, `superseded_by` and `valid_until`."""
    lifetimes = {kind: getattr(options, f"{kind}_days") or None for kind in MEMORY_TYPES}
    days = pl.col("type").replace_strict(lifetimes, default=None, return_dtype=pl.Int64)
    event_over = (pl.col("event_end") + pl.duration(days=1)).cast(pl.Datetime("us")).dt.replace_time_zone("UTC")
    expiry = pl.max_horizontal("last_said", event_over) + pl.duration(days=days)
    superseded, expired = pl.col("superseded_by").is_not_null(), expiry <= pl.col("latest_at")
    successors = drafts.select(ended_by="order", superseded_by="memory_id", ended_at="observed_at")
    return (
        memories.join(successors, on="ended_by", how="left", maintain_order="left")
        .join(latest.select("scope", pl.col("latest_at").cast(TIME)), on="scope", how="left", maintain_order="left")
        .with_columns(
            status=pl.when(superseded)
            .then(pl.lit("superseded"))
            .when(expired)
            .then(pl.lit("expired"))
            .otherwise(pl.lit("active")),
            valid_until=pl.when(superseded).then("ended_at").when(expired).then(expiry),
        )
    )
