"""From one file to staged records: excluded, masked, identified, and checked against what was forgotten."""

from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

import polars as pl

from memsift import readers
from memsift.settings import Settings
from memsift.stages.exclusions import Exclusions, channel_key
from memsift.stages.merge import Merged, Staging
from memsift.stages.secrets import mask_arriving
from memsift.stages.tombstones import IDENTITY, with_traces
from memsift.store.marks import slot_without_id, who, with_marks
from memsift.store.transaction import Transaction
from memsift.transforms.ids import digest
from memsift.transforms.schemas import TIME
from memsift.transforms.secrets.masking import CONTEXT_MESSAGES, SecretOptions, mask_messages

CONVERSATION = ("scope", "conversation_id")
CONTEXT = (*CONVERSATION, "speaker", "role", "sent_at", "text")
TAIL_CHARS = 400


class Intake:
    """Reads files into a staging area, and counts by origin what it leaves out."""

    def __init__(self, staging: Staging, settings: Settings, exclusions: Exclusions) -> None:
        self.staging, self.settings, self._exclusions = staging, settings, exclusions
        self.excluded: Counter[str] = Counter()
        self.other_scope = 0  # the records that name a scope of their own
        self._masker = _Masker(staging.transaction)
        self._forgotten = staging.transaction.read("forgotten")["message_id"]
        self._doubtful: list[pl.DataFrame] = []

    def read(self, source: readers.Source, origin: str, log: readers.ReadLog, *, scope: str, trusted: bool) -> int:
        """Stage a file's records, and count them."""
        settings, records = self.settings, 0
        for batch in _read_ahead(readers.read(source, settings.input, log, scope=scope, timezone=settings.time.zone)):
            batch = batch.with_columns(
                ordinal=pl.int_range(records, records + batch.height),
                channel_key=channel_key(pl.col("conversation_name")),
                origin=pl.lit(origin),
                exported_at=pl.lit(source.modified_at).cast(TIME),
                trusted=trusted,
                added=False,
                forced=False,
            )
            self._exclusions.notice(batch.lazy())
            wanted = batch.filter(~self._exclusions.certain())
            records += batch.height
            self.excluded[origin] += batch.height - wanted.height
            # A private channel's scope lies under the run's.
            self.other_scope += wanted.filter(~(pl.col("scope") + "/").str.starts_with(f"{scope}/")).height
            identified = _identify(self._masker.mask(wanted), settings.input.user)
            masked = mask_arriving(self.staging.transaction, identified, settings.secrets)
            self._stage(with_traces(masked, self._forgotten, settings.input.user))
        return records

    def merge(self) -> Merged:
        for records in self._doubtful:
            self.excluded.update(records.filter(self._exclusions.excluded())["origin"])
            self.staging.add(records.filter(~self._exclusions.excluded()))
        self._exclusions.save()
        return self.staging.merge(self.settings.secrets)

    def _stage(self, records: pl.DataFrame) -> None:
        """Whom a first name means is known only when all speakers are, and until then nothing of theirs is written."""
        if (doubtful := records.filter(self._exclusions.excluded())).height:
            self._doubtful.append(doubtful)
            records = records.filter(~self._exclusions.excluded())
        self.staging.add(records)


def _read_ahead(batches: Iterator[pl.DataFrame]) -> Iterator[pl.DataFrame]:
    """Parse the next batch while this one is masked, since each takes about one core."""
    with ThreadPoolExecutor(1) as beside:
        coming = beside.submit(next, batches, None)
        while (batch := coming.result()) is not None:
            coming = beside.submit(next, batches, None)
            yield batch


class _Masker:
    """Masks each batch after the messages that precede it, since "what's the password?" may be in an earlier one."""

    def __init__(self, store: Transaction) -> None:
        self._store = store
        self._tails: pl.DataFrame | None = None

    def mask(self, batch: pl.DataFrame) -> pl.DataFrame:
        if self._tails is None:
            self._tails = _tails(self._store.scan("messages"))
        starts = batch.group_by(CONVERSATION).agg(starts_at=pl.col("sent_at").first())
        precedes = (pl.col("sent_at") <= pl.col("starts_at")).fill_null(True)
        context = self._tails.join(starts, on=CONVERSATION, maintain_order="left").filter(precedes).select(CONTEXT)
        batch = batch.with_columns(pl.col("text").fill_null(""))
        masked = mask_messages(pl.concat([context, batch.select(CONTEXT)]), SecretOptions())
        self._tails = pl.concat([self._tails.join(starts, on=CONVERSATION, how="anti"), _tails(masked.lazy())])
        return batch.with_columns(masked["text"].slice(context.height))


def _tails(messages: pl.LazyFrame) -> pl.DataFrame:
    """The end of the last few of the given messages of each conversation."""
    numbered = messages.with_row_index("row")
    rows = numbered.group_by(CONVERSATION).agg(pl.col("row").top_k(CONTEXT_MESSAGES)).collect()["row"].explode()
    # Adding to the text copies it, which lets go of the buffer of its whole batch.
    ends = numbered.filter(pl.col("row").is_in(rows.implode())).with_columns(pl.col("text").str.tail(TAIL_CHARS) + " ")
    return ends.select(CONTEXT).collect(engine="streaming")


def _identify(records: pl.DataFrame, user: str) -> pl.DataFrame:
    """Identity comes from narrowly masked text, which no setting and no later release changes."""
    has_id = pl.col("source_id").is_not_null()
    records = with_marks(records).with_columns(
        deleted=pl.col("deleted").fill_null(False),
        loose_id=has_id & pl.col("written_by").is_not_null(),
        written_by=who(pl.coalesce("written_by", pl.col("speaker").replace(user, "user"))),
    )
    return pl.concat(
        [
            records.filter(has_id).with_columns(message_id=digest(*CONVERSATION, "source_id")),
            records.filter(~has_id).with_columns(identity=IDENTITY, slot=slot_without_id()),
        ],
        how="diagonal",
    ).with_columns(who="written_by", who_read=who(pl.col("speaker")))
