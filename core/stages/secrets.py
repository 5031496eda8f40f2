"""The wide secret signals at work on a store: they mask what arrives, and only report what is stored already.

A mask cannot be taken back, and these signals are sometimes wrong. So a stored message keeps its text, also when an
export brings it again, until `secrets.mask_stored` asks for more.
"""

import polars as pl
import polars.selectors as cs

from memsift.stages.merge import Staging
from memsift.store.snapshot import Snapshot, among, scan_files
from memsift.store.tables import TABLES
from memsift.store.transaction import Transaction
from memsift.transforms.secrets.labels import mask_label
from memsift.transforms.secrets.masking import SecretOptions, mask_narrowly, mask_widely

# The user's patterns leave ids alone: a conversation must have the same id in a run without them.
IDS = ("conversation_id", "source_id")
NAMES = ("speaker", "speaker_name")
FIELDS = ("text", *IDS, *NAMES)


def mask_arriving(store: Snapshot, records: pl.DataFrame, secrets: SecretOptions) -> pl.DataFrame:
    """Finish masking records that have been masked narrowly and have got their identity."""
    if secrets.patterns:
        records = records.with_columns(mask_narrowly(pl.col("text"), secrets))
    masked = _masked(records, secrets)
    for field in FIELDS:
        changed = records[field].ne_missing(masked[field])
        if changed.any():
            same = ["scope", *IDS, "text"] if field == "text" else ["scope", field]
            kept = _stored_rows(store, records.with_row_index("row").filter(changed), same)
            masked = masked.with_columns(masked[field].clone().scatter(kept, records[field].gather(kept)))
    return masked


def _stored_rows(store: Snapshot, records: pl.DataFrame, same: list[str]) -> pl.Series:
    stored = store.scan("messages").filter(among(same[1], records[same[1]].unique())).select(same)
    return records.lazy().join(stored, on=same, how="semi", nulls_equal=True).select("row").collect()["row"]


def _masked(messages: pl.DataFrame, secrets: SecretOptions) -> pl.DataFrame:
    return messages.with_columns(
        *(mask_label(pl.col(column)) for column in IDS),
        *(mask_label(pl.col(column), secrets.patterns) for column in NAMES),
        text=mask_widely(messages, secrets),
    )


def mask_file_names(rows: pl.DataFrame, secrets: SecretOptions) -> pl.DataFrame:
    """Rows of `sources`, `imports` or `skips`, without the secrets in their files' names."""
    if rows.is_empty():
        return rows
    columns = cs.expand_selector(rows, cs.by_name("file", "path", "position", "detail", require_all=False))
    return rows.with_columns(mask_label(pl.col(column), secrets.patterns) for column in columns)


def screen_stored(store: Transaction, secrets: SecretOptions) -> None:
    """List the stored messages that would be masked if they arrived now, or mask them if the settings ask for it."""
    suspects, masked = [pl.DataFrame(schema=TABLES["suspects"])], []
    for file in store.files("messages"):
        rows = scan_files([file], "messages").collect()
        after = _masked(rows, secrets)
        differs = pl.DataFrame([rows[field].ne_missing(after[field]) for field in FIELDS])
        suspects += [rows.filter(differs[field]).select("message_id", field=pl.lit(field)) for field in FIELDS]
        masked.append(after.with_columns(was_in=rows["conversation_id"]).filter(differs.max_horizontal()))
    found, before = pl.concat(suspects), store.read("suspects")
    if changed := set(found["message_id"]) ^ set(before["message_id"]):
        _judge_again(store, pl.Series(list(changed)))
    store.replace("suspects", pl.col("message_id").is_not_null(), found.clear() if secrets.mask_stored else found)
    if secrets.mask_stored:
        if found.height:
            _overwrite(store, pl.concat(masked), secrets)
        earlier = store.read("revisions")
        if not (cleaned := _masked(earlier, secrets)).equals(earlier):
            store.replace("revisions", pl.col("message_id").is_not_null(), cleaned)
        for table in ("sources", "imports", "skips"):
            if not (cleaned := mask_file_names(rows := store.read(table), secrets)).equals(rows):
                store.replace(table, pl.col("origin").is_not_null(), cleaned)


def _overwrite(store: Transaction, masked: pl.DataFrame, secrets: SecretOptions) -> None:
    # A merge looks for a message in its conversation, so one whose conversation gets a new id leaves the old one first.
    moved = masked.filter(pl.col("was_in") != pl.col("conversation_id"))
    for rows in (moved.with_columns(conversation_id="was_in", text=pl.lit(None, pl.String)), masked):
        staging = Staging(store)
        staging.overrule(rows.drop("was_in"))
        staging.merge(secrets)


def _judge_again(store: Transaction, message_ids: pl.Series) -> None:
    """A signal that is switched on or off changes what these messages give, though not the messages."""
    parts = store.scan("messages").filter(among("message_id", message_ids)).select("part_id").collect()["part_id"]
    these, steps = among("part_id", parts.unique()), pl.exclude("part_id", "scope")
    store.replace("progress", these, store.read("progress", these).with_columns(pl.when(False).then(steps)))


def suspects(store: Snapshot) -> pl.LazyFrame:
    """The stored messages that seem to hold a secret, each with the field and its value as they are."""
    listed = store.read("suspects")
    messages = store.scan("messages").filter(among("message_id", listed["message_id"]))
    values = messages.unpivot(FIELDS, index=["message_id", "scope"], variable_name="field")
    return values.join(listed.lazy(), on=["message_id", "field"], how="semi").sort("scope", "message_id", "field")


def count_suspects(store: Snapshot) -> int:
    """How many messages those are."""
    return suspects(store).collect()["message_id"].n_unique() if store.files("suspects") else 0
