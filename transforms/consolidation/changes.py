"""Find the later draft, if any, that contradicts each draft."""

import polars as pl

# "I moved to Rome in 2015" says nothing against where someone lived last year. People are loose about dates, though.
DATE_SLACK = pl.duration(days=90)


def supersessions(drafts: pl.DataFrame, actors: pl.DataFrame) -> pl.DataFrame:
    """The `order` of each contradicted draft, and that of the first to contradict it as `ended_by`."""
    observed, event_end = pl.col("observed_at"), pl.col("event_end").cast(pl.Datetime("us")).dt.replace_time_zone("UTC")
    stated = (
        drafts.filter(pl.col("assertions").list.len() > 0)
        .select(
            "order",
            "scope",
            "assertions",
            "observed_at",
            due=event_end,
            # Messages without a time can be put in order only within their conversation.
            timeline=pl.when(observed.is_null()).then("conversation_id"),
            ahead=(pl.col("event_start") > observed.dt.date() + pl.duration(days=1)).fill_null(False),
            since=pl.when(observed.is_not_null()).then(pl.min_horizontal(observed, event_end + DATE_SLACK)),
        )
        .explode("assertions")
        .unnest("assertions")
        .join(actors.filter(~pl.col("anyone")), on="order")
        .with_columns(
            topic=pl.struct(pl.when("shared").then("scope").otherwise("actor"), "slot", "timeline").hash(),
            scheduled=pl.col("grace_days").is_not_null(),
            lapses=pl.col("due") + pl.duration(days="grace_days"),
        )
        .with_columns(
            ends=pl.col("ends") & (pl.col("scheduled") | ~pl.col("ahead")),
            since=pl.when("scheduled").then(observed).otherwise("since"),
        )
        .sort("topic", "since", "order", "value")
        .with_row_index("step")
    )
    open_to_change, ending = stated.filter("yields"), stated.filter("ends")
    pairs = pl.concat(
        [
            _first_to_differ(open_to_change, ending.filter("firsthand")),
            _first_to_differ(open_to_change.filter(~pl.col("firsthand")), ending),
        ]
    ).join(drafts.select(ended_by="order", ended_at=observed), on="ended_by")
    # An appointment that has taken place is not moved by the next one.
    over = (pl.col("lapses") < pl.col("ended_at")).fill_null(False)
    pairs = pairs.filter(pl.col("ended_by") > pl.col("order"), ~over)
    # With two meetings ahead, "the meeting moved" does not say which.
    candidates = pl.coalesce(pl.col("due").cast(pl.String), "value").n_unique().over("ended_by", "topic")
    pairs = pl.concat([pairs.filter(~pl.col("lone")), pairs.filter("lone").filter(candidates == 1)])
    return pairs.group_by("order").agg(pl.col("ended_by").min())


def _first_to_differ(earlier: pl.DataFrame, later: pl.DataFrame) -> pl.DataFrame:
    """Add `ended_by` to `earlier`: the next row of `later` with its topic and another value. Both are in step order."""
    topic, value = pl.col("topic"), pl.col("value")
    turn = (topic != topic.shift(-1)) | (value != value.shift(-1))
    later = later.select(
        "step",
        next_topic=topic,
        next_value=value,
        next_order="order",
        turn_topic=pl.when(turn).then(topic.shift(-1)).backward_fill(),
        turn_order=pl.when(turn).then(pl.col("order").shift(-1)).backward_fill(),
    )
    ended_by = (
        pl.when(value != pl.col("next_value")).then("next_order").when(topic == pl.col("turn_topic")).then("turn_order")
    )
    return (
        earlier.join_asof(later, on="step", strategy="forward", allow_exact_matches=False)
        .filter(topic == pl.col("next_topic"))
        .select("order", "topic", "value", "lone", "due", "lapses", ended_by=ended_by)
        .drop_nulls("ended_by")
    )
