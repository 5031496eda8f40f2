"""The first stage: exports become masked messages. It loads no model."""

from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass
from pathlib import Path

import polars as pl

from memsift import readers
from memsift.errors import MemsiftError
from memsift.settings import ExcludeOptions, Settings, fingerprint
from memsift.stages.merge import Staging
from memsift.stages.progress import Progress, silent
from memsift.stages.secrets import mask_arriving, mask_file_names, screen_stored
from memsift.stages.tombstones import IDENTITY, not_forgotten
from memsift.store.snapshot import among, scan_files
from memsift.store.tables import TABLES
from memsift.store.transaction import Transaction
from memsift.transforms.ids import digest
from memsift.transforms.schemas import TIME
from memsift.transforms.secrets.masking import CONTEXT_MESSAGES, SecretOptions, mask_messages, mask_narrowly

CONVERSATION = ("scope", "conversation_id")
CONTEXT = (*CONVERSATION, "speaker", "role", "sent_at", "text")
TAIL_CHARS = 400


@dataclass(frozen=True)
class Ingested:
    """What a run's input held. It has no chat text."""

    files: int
    unchanged_files: int
    records: int
    new_messages: int
    messages: int
    skips: tuple[readers.Skip, ...]


def ingest(
    store: Transaction,
    paths: Sequence[Path],
    settings: Settings,
    *,
    scope: str = "default",
    trusted: bool = False,
    progress: Progress = silent,
) -> Ingested:
    """Read the files that are new or changed, and merge their messages into the store."""
    sources = {fingerprint(s.fingerprint, scope): s for s in readers.discover(paths, settings.input, skip=store.root)}
    read_with = fingerprint(settings.input, settings.time, settings.exclude, trusted)
    known = dict(store.read("sources").select("origin", "read_with").iter_rows())
    fresh = {origin: source for origin, source in sources.items() if known.get(origin) != read_with}
    clean_stored(store, settings)

    staging, masker, described, skips = Staging(store), _Masker(store), [], []
    forgotten = store.read("forgotten")["message_id"]
    done, total = 0, sum(source.size for source in fresh.values())
    for origin, source in fresh.items():
        progress("Reading", done, total)
        log, records, left_out = readers.ReadLog(), 0, 0
        for batch in _read_ahead(readers.read(source, settings.input, log, scope=scope, timezone=settings.time.zone)):
            batch = batch.with_columns(
                ordinal=pl.int_range(records, records + batch.height), channel_key=_key(pl.col("conversation_name"))
            )
            wanted = batch.filter(~excluded(settings.exclude))
            records, left_out = records + batch.height, left_out + batch.height - wanted.height
            identified = mask_arriving(store, _identify(masker.mask(wanted)), settings.secrets)
            staging.add(
                not_forgotten(identified, forgotten, settings.input.user).with_columns(
                    origin=pl.lit(origin),
                    exported_at=pl.lit(source.modified_at).cast(TIME),
                    trusted=trusted,
                    added=False,
                    forced=False,
                )
            )
        exclusion = readers.Skip(source.name, "", "excluded", "excluded by the settings", left_out, expected=True)
        skips += [{"origin": origin, **asdict(skip)} for skip in (*log.skips, exclusion) if skip.count]
        described.append((origin, read_with, scope, source.name, log.formats.get(source.name), records))
        if origin in known and records:
            staging.reread.append(origin)
        done += source.size
    new_messages = staging.merge(settings.secrets)
    if fresh:
        progress("Reading", total, total)
        read = pl.DataFrame(described, TABLES["sources"], orient="row"), pl.DataFrame(skips, TABLES["skips"])
        _record(store, *(mask_file_names(rows, settings.secrets) for rows in read))

    these = among("origin", list(sources))
    summary = Ingested(
        files=len(sources),
        unchanged_files=len(sources) - len(fresh),
        records=int(store.read("sources", these)["records"].sum()),
        new_messages=new_messages,
        messages=store.count("messages"),
        skips=tuple(readers.Skip(**row) for row in store.read("skips", these).drop("origin").iter_rows(named=True)),
    )
    if not summary.records:
        raise MemsiftError(_nothing_read(paths, summary.skips))
    return summary


def clean_stored(store: Transaction, settings: Settings) -> None:
    """Apply secret patterns and exclusions that the stored messages have not been through."""
    cleaned_with = fingerprint(settings.secrets, settings.exclude)
    if store.manifest.cleaned_with == cleaned_with:
        return
    staging, text, emptied = Staging(store), pl.col("text"), set[str]()
    for file in store.files("messages"):
        cleaned = pl.when(~excluded(settings.exclude)).then(mask_narrowly(text, settings.secrets))
        rows = scan_files([file], "messages").collect().with_columns(text=cleaned, was=text)
        staging.overrule(rows.filter(text.ne_missing(pl.col("was"))))
        emptied.update(rows.filter(text.is_null())["origin"].drop_nulls().unique())
    staging.merge(settings.secrets)
    screen_stored(store, settings.secrets)
    # Those files no longer match what is stored, so they are read again if the exclusion is lifted.
    outdated = among("origin", list(emptied))
    store.replace("sources", outdated, store.read("sources", outdated).with_columns(read_with=pl.lit("")))
    store.manifest.cleaned_with = cleaned_with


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


def _identify(records: pl.DataFrame) -> pl.DataFrame:
    """Identity comes from narrowly masked text, which no setting and no later release changes."""
    has_id = pl.col("source_id").is_not_null()
    records = records.with_columns(deleted=pl.col("deleted").fill_null(False))
    return pl.concat(
        [
            records.filter(has_id).with_columns(message_id=digest(*CONVERSATION, "source_id")),
            records.filter(~has_id).with_columns(identity=IDENTITY),
        ],
        how="diagonal",
    )


def _key(name: pl.Expr) -> pl.Expr:
    return digest(_plain(name))


def _plain(name: pl.Expr) -> pl.Expr:
    return name.str.strip_chars().str.strip_chars_start("#@").str.to_lowercase()


def excluded(exclude: ExcludeOptions) -> pl.Expr:
    """Whether a message is in one of these channels, or from one of these people."""
    matches = [pl.repeat(False, pl.len())]  # Polars fails to broadcast a filled scalar over a large frame
    if exclude.channels:
        channels = pl.lit(pl.Series([name for name in exclude.channels if name], dtype=pl.String))
        matches += [pl.col("channel_key").is_in(_key(channels).implode())]
        matches += [_plain(pl.col("conversation_id")).is_in(_plain(channels).implode())]
    if exclude.people:
        people = _plain(pl.lit(pl.Series(exclude.people))).implode()
        matches += [_plain(pl.col(column)).is_in(people) for column in ("speaker", "speaker_name")]
    return pl.any_horizontal(matches).fill_null(False)


def _record(store: Transaction, sources: pl.DataFrame, skips: pl.DataFrame) -> None:
    """Note what was read, in place of what is known of earlier versions of the same files."""
    earlier = store.read("sources").join(sources, on=["scope", "file"], how="semi")
    outdated = among("origin", pl.concat([earlier["origin"], sources["origin"]]))
    store.replace("sources", outdated, sources)
    store.replace("skips", outdated, skips)


def _nothing_read(paths: Sequence[Path], skips: Iterable[readers.Skip]) -> str:
    causes = sorted(skips, key=lambda skip: skip.expected)
    if not causes:
        return f"No chat messages in {', '.join(map(str, paths))}. Point memsift at a chat export."
    more = f" (and {len(causes) - 1} more skipped)" if len(causes) > 1 else ""
    return f"No chat messages could be read. {causes[0].file}: {causes[0].detail.rstrip('.')}{more}."
