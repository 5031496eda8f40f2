"""The digests by which a message is known again in another export. They are stored, so they must never change."""

import polars as pl
import polars_hash

from memsift.transforms.ids import digest

# A time as its file writes it: the wall clock where it names no zone, else the instant.
WRITTEN_TIME = pl.coalesce("written_at", "sent_at")


def with_marks(messages: pl.DataFrame) -> pl.DataFrame:
    """Add `conversation_key`, and `wording` and `version`, which differ when the text does, or when anything does."""
    details = ("speaker", "speaker_name", "role", "sent_at", "utc_offset", "trusted", "channel_key")
    marked = messages.with_columns(conversation_key=short("scope", "conversation_id"), wording=short("text"))
    return marked.with_columns(version=(short("wording", *details) // (1 << 32)).cast(pl.UInt32))


def who(speaker: pl.Expr) -> pl.Expr:
    """A digest of a speaker's name, or null for none."""
    return pl.when(speaker != "").then(short(speaker.str.to_lowercase()))


def slot_without_id() -> pl.Expr:
    """What stays of a message that has no id, whatever the settings that it is read with."""
    key = digest("conversation_key", "written_by", WRITTEN_TIME.dt.epoch(), "wording")
    return pl.when(pl.col("source_id").is_null()).then(key.str.head(16))


def short(*parts: pl.Expr | str) -> pl.Expr:
    """64 bits of XXH3 over the given columns."""
    columns = [(pl.col(part) if isinstance(part, str) else part).cast(pl.String).fill_null("") for part in parts]
    return polars_hash.concat_str(columns, separator="\x1f").nchash.xxh3_64()
