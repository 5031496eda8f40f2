"""The store's Parquet tables."""

from collections.abc import Iterable

import polars as pl

from memsift.transforms import schemas
from memsift.transforms.english.clauses import CLAUSES
from memsift.transforms.english.people import MENTION
from memsift.transforms.schemas import TIME, Columns

# What lets a later export be merged with a stored message, with the same result in any import order.
PROVENANCE: Columns = {
    "revised_at": TIME,
    "exported_at": TIME,  # when the file that gave this text was last modified
    "ordinal": pl.Int64,  # the record's place in that file
    "origin": pl.String,  # a digest of that file's fingerprint
    "order_at": TIME,  # these three sort a conversation
    "order_exported_at": TIME,
    "order_ordinal": pl.Int64,
    "channel_key": pl.String,  # a digest of the channel's name, for exclusions
}

TABLES: dict[str, Columns] = {
    "messages": {**schemas.MESSAGES, "added": pl.Boolean, **PROVENANCE},
    "decisions": schemas.DECISIONS,
    "drafts": {**schemas.DRAFTS, **CLAUSES, "tier": pl.String, "accepted": pl.Boolean},
    "memories": schemas.MEMORIES,
    "citations": schemas.CITATIONS,
    "people": schemas.PEOPLE,
    "changes": schemas.CHANGES,
    "names": schemas.NAMES,
    # How many of a scope's memories hold each search term.
    "terms": {"scope": pl.String, "term": pl.String, "memories": pl.UInt32},
    "sources": {
        "origin": pl.String,
        "read_with": pl.String,  # a digest of the settings that it was read with
        "scope": pl.String,
        "file": pl.String,
        "format": pl.String,
        "records": pl.Int64,
    },
    "skips": {
        "origin": pl.String,
        "file": pl.String,
        "position": pl.String,
        "cause": pl.String,
        "detail": pl.String,
        "count": pl.Int64,
        "expected": pl.Boolean,
    },
    # Deletion records, kept so that an older export cannot bring the message back.
    "deletions": {"message_id": pl.String, "revised_at": TIME},
    # Messages that `forget` erased in whole or in part. No export changes them again, except to delete them.
    # Beside their ids stand the other digests of `stages.tombstones`.
    "forgotten": {"message_id": pl.String},
    # Stored messages in which a wide secret signal has found something, and the column where it is.
    "suspects": {"message_id": pl.String, "field": pl.String},
    "parts": {
        "part_id": pl.String,
        "scope": pl.String,
        "conversation_id": pl.String,
        "content": pl.String,  # a digest of its messages
        "messages": pl.Int64,
        "last_sent_at": TIME,
        "added": pl.Boolean,
    },
    # For each part, digests of the content and settings that its stored rows were made from.
    "progress": {
        "part_id": pl.String,
        "scope": pl.String,
        "scored": pl.String,
        "extracted": pl.String,
        "decided": pl.String,
    },
}

# What a column reads as, by table, in a file that was written before the column existed. Without an entry it is null.
# An entry is a value, or an expression over the file's other columns.
_MENTION = pl.element().struct
DEFAULTS: dict[str, dict[str, pl.Expr | str | float | bool]] = {
    # Release 0.1 had no tiers, so all that it kept counts as lasting until a run judges it again.
    "memories": {"tier": "lasting", **dict.fromkeys(("instruction", "pinned", "edited"), False)},
    "decisions": {"tier": pl.when(pl.col("outcome") == "kept").then(pl.lit("lasting")), "asked_for": False},
    "drafts": {
        **dict.fromkeys(("instruction", "asked_for", "ends", "leans", "shared", "past", "negated"), False),
        **dict.fromkeys(("topics", "particulars"), pl.lit([])),
        **dict.fromkeys(("embedded", "as_own"), pl.col("claim")),
        "tier": pl.when("accepted").then(pl.lit("lasting")),
        "fact": pl.int_range(pl.len()).over("message_id", "sentence"),
        "people": pl.col("mentions").list.eval(
            pl.struct(_MENTION[field.name] for field in MENTION.fields).filter(
                _MENTION["sure"] | ~_MENTION["kind"].is_in(["person", "pet"])
            )
        ),
    },
}


def conformed(rows: pl.LazyFrame, table: str, columns: Iterable[str] | None = None) -> pl.LazyFrame:
    """Rows that any release wrote, with the table's present columns, or with the given ones."""
    kinds, present = TABLES[table], rows.collect_schema()
    wanted = list(kinds if columns is None else columns)
    missing = {name: DEFAULTS.get(table, {}).get(name) for name in wanted if name not in present}
    filled = {name: value if isinstance(value, pl.Expr) else pl.lit(value) for name, value in missing.items()}
    return rows.with_columns(**{name: value.cast(kinds[name]) for name, value in filled.items()}).select(wanted)
