"""The store's Parquet tables."""

from collections.abc import Iterable

import polars as pl

from memsift.transforms import schemas
from memsift.transforms.consolidation.corrections import CORRECTIONS
from memsift.transforms.english.clauses import CLAUSES
from memsift.transforms.english.people import MENTION
from memsift.transforms.schemas import TIME, Columns

# What lets a later export be merged with a stored message. `store.marks` makes the digests.
MARKS: Columns = {
    "origin": pl.String,  # a digest of the fingerprint of the file that gave this text
    "channel_key": pl.String,  # a digest of the channel's name, for exclusions
    "conversation_key": pl.UInt64,
    "wording": pl.UInt64,  # these two are taken when a message is read, and stay through masking and forgetting
    "version": pl.UInt32,
    "written_by": pl.UInt64,  # a digest of the speaker before `input.user`; null in a message from format 1
    "written_at": TIME,  # the wall clock, if the time names no zone
}
STORED_MESSAGES: Columns = {**schemas.MESSAGES, "added": pl.Boolean, **MARKS}

# A `run` is the sequence number of its commit. This one stands for whatever format 1 had imported.
BEFORE_HISTORY = 0

# One row for each time that a file held a message. It has no text. Which messages exist, in which wording and order,
# follows from these rows alone, so that taking a run's rows away undoes it.
SIGHTINGS: Columns = {
    "message_id": pl.String,
    "conversation_key": pl.UInt64,
    "run": pl.Int32,
    "origin": pl.String,
    "replaced_in": pl.Int32,  # the run after which this row only keeps its id taken
    "deleted": pl.Boolean,
    "wording": pl.UInt64,
    "version": pl.UInt32,
    "slot": pl.String,  # what the export knows it by, unless that is its message_id
    "turn": pl.Int32,  # without an id of its own: its number among identical lines
    "who": pl.UInt64,
    "sent_at": TIME,
    "written_at": TIME,
    "revised_at": TIME,
    "horizon": pl.Int64,  # how far the file reaches in this conversation
    "exported_at": TIME,  # when the file was last modified
    "first_exported_at": TIME,  # the same, but the earliest where one row stands for several old ones
    "ordinal": pl.Int64,  # the record's place in the file
    "order_at": TIME,  # these three sort a conversation
    "order_exported_at": TIME,
    "order_ordinal": pl.Int64,
}

SOURCES: Columns = {
    "origin": pl.String,
    "read_with": pl.String,  # a digest of the settings that it was read with
    "place": pl.String,  # a digest of its scope and absolute path
    "scope": pl.String,
    "file": pl.String,
    "format": pl.String,
    "records": pl.Int64,
}

# The tables that can be made again from the others.
DERIVED = frozenset(("decisions", "drafts", "memories", "citations", "people", "changes", "terms", "parts", "progress"))

TABLES: dict[str, Columns] = {
    "messages": STORED_MESSAGES,
    # Other versions of messages, which an undo would bring back, while the run `needed_until` can be undone.
    "revisions": {**STORED_MESSAGES, "needed_until": pl.Int32},
    "sightings": SIGHTINGS,
    "decisions": schemas.DECISIONS,
    "drafts": {**schemas.DRAFTS, **CLAUSES, "tier": pl.String, "accepted": pl.Boolean},
    "memories": schemas.MEMORIES,
    "citations": schemas.CITATIONS,
    "people": schemas.PEOPLE,
    "changes": schemas.CHANGES,
    "names": schemas.NAMES,
    "corrections": CORRECTIONS,
    # How many of a scope's memories hold each search term.
    "terms": {"scope": pl.String, "term": pl.String, "memories": pl.UInt32},
    "sources": SOURCES,  # the files as they were last read
    "imports": {**SOURCES, "run": pl.Int32, "path": pl.String, "trusted": pl.Boolean},  # each time that one was read
    # Files whose import was undone. `content` is null if the file had changed by then.
    "undone": {"origin": pl.String, "place": pl.String, "content": pl.String},
    # The runs that changed the store.
    "history": {
        "run": pl.Int32,
        "run_id": pl.String,
        "time": TIME,
        "inputs": schemas.TEXTS,
        **dict.fromkeys(("added", "removed", "superseded"), pl.Int64),
        "undone": pl.Boolean,
    },
    # What the latest of them did to the memories. The part and message are those whose wording the memory had.
    "diffs": {
        "run": pl.Int32,
        **dict.fromkeys(("change", "memory_id", "scope", "text", "part_id", "message_id"), pl.String),
    },
    # Whom or what each entry of `exclude` has matched, as digests, since nothing else of them is stored.
    "exclusions": {"scope": pl.String, "entry": pl.String, "matched": pl.String, "exact": pl.Boolean},
    "skips": {
        "origin": pl.String,
        "file": pl.String,
        "position": pl.String,
        "cause": pl.String,
        "detail": pl.String,
        "count": pl.Int64,
        "expected": pl.Boolean,
    },
    # The deletion records that format 1 had seen. Later ones are sightings.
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
    "citations": {"fact": 0},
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
