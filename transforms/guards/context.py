"""What the selector sees around a sentence: the rest of its message, the turns before, and who takes part."""

import polars as pl

from memsift.transforms.patterns import same_as_previous

READ_CHARS = 1000
RECENT_ROWS = 8
ASSISTANT_ENDING = r"(?:[^.!?\n]|[.!?]\S){2,160}[.!?]*\W*$"

# Stretches of rows whose mean the selector reads. None reaches past the sentence's own message.
STRETCHES = ("previous", "next", "earlier", "later", "opening", "turn_before", "recent")
CUES = (
    "by_assistant",
    "unread",
    "with_assistant",
    "among_people",
    "in_group",
    "replies",
    "same_speaker",
    "opens",
    "closes",
    "place",
    "size",
)
# Where something was said: in a group, between two people, in a chat's first message, or later to an assistant.
SETTINGS = ("team", "friend", "prompt", "assistant")


def surroundings(guarded: pl.DataFrame) -> pl.DataFrame:
    """For each statement of guarded sentences: the text to `read`, the CUES, and each stretch's `_from` and `_to` row.

    `read` is null for what a rule or a quotation mark has already turned away, which is most of any paste.
    `setting` is a place in SETTINGS.
    """
    row, assistant = pl.col("row"), (pl.col("role") == "assistant").fill_null(False) & ~pl.col("trusted")
    passed = pl.col("rule_reason").is_null() & (pl.col("kind") == "prose")
    typist = pl.when(pl.col("role") == "user").then(pl.struct("part_id", "speaker").is_first_distinct())
    rows = (
        guarded.filter(~pl.col("continues"))
        .with_columns(row=pl.int_range(pl.len()), opens=~same_as_previous("part_id", "message_id"))
        .with_columns(message=pl.col("opens").cum_sum(), people=typist.fill_null(False).cum_sum().over("part_id"))
        .with_columns(
            part_start=row.first().over("part_id"),
            start=row.first().over("message"),
            end=row.last().over("message") + 1,
            answered=passed.any().over("message").shift(-1, fill_value=False),
        )
        .with_columns(
            start_before=pl.when("opens").then(pl.col("start").shift(fill_value=0)).forward_fill(),
            same_speaker=pl.when("opens").then(same_as_previous("part_id", "speaker")).forward_fill(),
        )
    )
    start, end, everyone = pl.col("start"), pl.col("end"), pl.col("people").max().over("part_id")
    ending = pl.when(assistant & pl.col("answered")).then(pl.col("text").str.tail(200)).str.extract(ASSISTANT_ENDING, 0)
    read = pl.when(passed).then(pl.col("statement").str.head(READ_CHARS)).otherwise(ending.str.strip_chars())
    stretches = (
        (row - 1, row),
        (row + 1, pl.min_horizontal(row + 2, end)),
        (start, row),
        (row + 1, end),
        (start, pl.min_horizontal(start + 1, row)),
        (pl.col("start_before"), start),
        (start - RECENT_ROWS, start),
    )
    bounds = {
        f"{name}_{side}": pl.max_horizontal(bound, "part_start")
        for name, both in zip(STRETCHES, stretches, strict=True)
        for side, bound in zip(("from", "to"), both, strict=True)
    }
    return rows.select(
        "message_id",
        "sentence",
        "opens",
        "same_speaker",
        **bounds,
        read=read,
        by_assistant=assistant,
        setting=pl.when(everyone > 1).then((everyone == 2).cast(pl.Int8)).otherwise(2 + (start > pl.col("part_start"))),
        unread=read.is_null(),
        with_assistant=assistant.any().over("part_id"),
        among_people=pl.col("people") > 1,
        in_group=pl.col("people") > 2,
        replies=pl.col("question").is_not_null(),
        closes=row + 1 == end,
        place=(row - start).clip(upper_bound=12).log1p(),
        size=(end - start).clip(upper_bound=16).log(),
    )
