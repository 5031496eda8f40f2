"""Conversations as numbered turns, in windows that fit one request."""

from typing import NamedTuple

import polars as pl

from memsift.transforms.patterns import SECRET_MARKER, same_as_previous
from memsift.transforms.secrets.masking import SecretOptions, held_secret, mask

OMITTED = "(omitted)"
CONTEXT_TURNS = 2
# An assistant's turn, or one of the window before, is only context: its opening and its closing question are enough.
HEAD_CHARS, TAIL_CHARS = 150, 350
# What a rule rejected is sent only if it is as short as "ok" or "thanks". Anything longer is a log or a paste.
ASIDE_CHARS = 30
# A turn's number and speaker, so that many short turns fill a window too.
LABEL_CHARS = 25


class Windows(NamedTuple):
    """Whole parts, cut up. `window` is the same number in all three frames."""

    sentences: pl.DataFrame  # those that can become a memory, with their `window`
    turns: pl.DataFrame  # window, turn, message_id, role, handle, name, sent_at, day, text
    prompts: pl.DataFrame  # window, part_id, text, message_ids, and `wanted` if a sentence passed every guard


def cut_windows(gated: pl.DataFrame, *, chars: int, timezone: str, secrets: SecretOptions) -> Windows:
    """Windows of about `chars` characters. Each day starts a new one, so a change leaves other days' windows alone."""
    typed = pl.col("role") == "user"
    rows = gated.filter(pl.col("role").is_in(["user", "assistant"]), ~pl.col("trusted")).with_columns(
        shown=_shown(), day=pl.col("sent_at").dt.convert_time_zone(timezone).dt.date()
    )
    rows = _numbered(rows, chars)
    turns = _with_context(_turns(rows, secrets))
    own_words = typed & (pl.col("kind") == "prose") & pl.col("rule_reason").is_null() & ~pl.col("continues")
    sentences = rows.filter(own_words)
    wanted = sentences.filter(pl.col("reason").is_null())["window"].implode()
    prompts = turns.group_by("window", "part_id", maintain_order=True).agg(text=_lines(), message_ids="message_id")
    return Windows(sentences, turns, prompts.with_columns(wanted=pl.col("window").is_in(wanted)))


def _shown() -> pl.Expr:
    text = pl.col("text")
    passed = pl.col("rule_reason").is_null() | (text.str.len_chars() <= ASIDE_CHARS)
    return (
        pl.when(pl.col("role") == "assistant")
        .then(_clipped(text))
        .when((pl.col("kind") == "prose") & passed & ~held_secret(text))
        .then(text)
        .otherwise(pl.lit(OMITTED))
    )


def _clipped(text: pl.Expr) -> pl.Expr:
    ends = pl.concat_str(text.str.head(HEAD_CHARS), pl.lit(OMITTED), text.str.tail(TAIL_CHARS), separator=" ")
    return pl.when(text.str.len_chars() > ends.str.len_chars()).then(ends).otherwise(text)


def _numbered(rows: pl.DataFrame, chars: int) -> pl.DataFrame:
    """Add `window`. A message is cut only if it is longer than a window, and a joined fragment never."""
    size = pl.col("size")
    again = (pl.col("shown") == OMITTED) & same_as_previous("message_id", "shown")
    rows = rows.filter(~again | pl.col("rule_reason").is_null()).with_columns(
        size=pl.col("shown").str.len_chars() + LABEL_CHARS * (pl.col("sentence") == 0),
        stretch=pl.struct("part_id", "day").rle_id(),
    )
    rows = rows.with_columns(
        in_day=(size.cum_sum() - size).over("stretch"), in_message=(size.cum_sum() - size).over("message_id")
    )
    number = (pl.col("in_day") - pl.col("in_message")) // chars + pl.col("in_message") // chars
    window = pl.when(~pl.col("continues")).then(pl.struct("stretch", number=number).rle_id()).forward_fill()
    return rows.with_columns(window=window.cast(pl.Int64))


def _turns(rows: pl.DataFrame, secrets: SecretOptions) -> pl.DataFrame:
    def plain(text: pl.Expr) -> pl.Expr:
        """One line without brackets, so that it cannot pass for a turn, or for a chat template's control token."""
        line = mask(text.str.replace_all(r"[\s\p{Cc}]+", " "), secrets).str.replace_all(SECRET_MARKER, OMITTED)
        return line.str.replace_many(["[", "]", "<", ">"], ["(", ")", "‹", "›"]).str.strip_chars()

    def label(column: str) -> pl.Expr:
        name = plain(pl.col(column)).str.replace_all("[():]", "").str.strip_chars_start("@")
        return name.str.head(60).replace("", None)

    turns = rows.group_by("part_id", "window", "message_id", maintain_order=True).agg(
        pl.col("role", "speaker", "speaker_name", "sent_at", "day").first(), text=pl.col("shown").str.join(" ")
    )
    return turns.with_columns(
        text=plain(pl.col("text")), handle=label("speaker").fill_null("user"), name=label("speaker_name")
    ).drop("speaker", "speaker_name")


def _with_context(turns: pl.DataFrame) -> pl.DataFrame:
    """Repeat the last turns before each window at its head, and number each window's turns from 1."""
    turns = turns.with_row_index("row").with_columns(earlier=False)
    copies = [
        turns.with_columns(
            window=pl.col("window").shift(-distance), text=_clipped(pl.col("text")), earlier=True
        ).filter(
            turns["window"].shift(-distance) != turns["window"], turns["part_id"].shift(-distance) == turns["part_id"]
        )
        for distance in range(1, CONTEXT_TURNS + 1)
    ]
    turns = pl.concat([turns, *copies]).unique(["window", "row"]).sort("window", "row")
    return turns.with_columns(turn=pl.int_range(1, pl.len() + 1).over("window")).drop("row")


def _lines() -> pl.Expr:
    first = pl.col("turn") == 1
    heading = pl.when("earlier").then(pl.lit("Earlier turns, for context only:")).otherwise(pl.lit("New turns:"))
    day = "Date: " + pl.col("day").dt.strftime("%A, %b %-d, %Y").fill_null("unknown")
    name = pl.when(pl.col("name") != pl.col("handle")).then(pl.format(" ({})", "name")).fill_null("")
    who = pl.when(pl.col("role") == "assistant").then(pl.lit("Assistant")).otherwise("@" + pl.col("handle") + name)
    return pl.concat_str(
        pl.when(first | ~same_as_previous("earlier")).then(heading),
        pl.when(first | ~same_as_previous("day")).then(day),
        pl.format("[{}] {}: {}", "turn", who, "text"),
        separator="\n",
        ignore_nulls=True,
    ).str.join("\n")
