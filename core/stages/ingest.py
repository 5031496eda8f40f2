"""The first stage: exports become masked messages. It loads no model."""

import hashlib
import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path

import polars as pl

from memsift import readers
from memsift._version import __version__
from memsift.errors import MemsiftError
from memsift.readers.sources import as_text
from memsift.settings import Settings, fingerprint
from memsift.stages.exclusions import Exclusions
from memsift.stages.history import erase_changes
from memsift.stages.intake import Intake
from memsift.stages.merge import Merged, Staging
from memsift.stages.progress import Progress, silent
from memsift.stages.secrets import mask_file_names, screen_stored
from memsift.stages.tombstones import Nameless
from memsift.store.snapshot import Snapshot, among, scan_files
from memsift.store.tables import TABLES
from memsift.store.transaction import Transaction
from memsift.transforms.secrets.labels import masked_label
from memsift.transforms.secrets.masking import holds_secret, mask_narrowly

_LEFT_OUT = {
    "excluded": "excluded by the settings",
    "forgotten": "forgotten, and so never stored again",
    "undone": "a file whose import was undone; name it directly to import it again",
}


@dataclass(frozen=True)
class Ingested:
    """What a run's input held. It has no chat text."""

    files: int
    unchanged_files: int
    records: int
    messages: int
    merged: Merged = field(default_factory=Merged)
    skips: tuple[readers.Skip, ...] = ()
    warnings: tuple[str, ...] = ()

    @property
    def new_messages(self) -> int:
        return self.merged.new


def ingest(
    store: Transaction,
    paths: Sequence[Path],
    settings: Settings,
    *,
    scope: str = "default",
    trusted: bool = False,
    progress: Progress = silent,
) -> Ingested:
    """Merge the files that are new or changed into the store, whose messages also meet new exclusions and patterns."""
    found = {fingerprint(s.fingerprint, scope): s for s in readers.discover(paths, settings.input, skip=store.root)}
    undone = _undone(store, found, scope)
    sources = {origin: source for origin, source in found.items() if origin not in undone}
    read_with = fingerprint(__version__, settings.input, settings.time, settings.exclude, trusted)
    known = dict(store.read("sources").select("origin", "read_with").iter_rows())
    fresh = {origin: source for origin, source in sources.items() if known.get(origin) != read_with}
    exclusions = clean_stored(store, settings)
    intake = Intake(Staging(store, store.manifest.sequence), settings, exclusions)
    merged = _import(intake, fresh, scope, trusted, read_with, progress) if fresh else Merged()

    these, nameless = among("origin", list(sources)), Nameless(store)
    skips = [readers.Skip(**row) for row in store.read("skips", these).drop("origin").iter_rows(named=True)]
    skips += [
        _left_out(nameless(masked_label(found[origin].name, settings.secrets.patterns)), "undone", 1)
        for origin in undone
    ]
    summary = Ingested(
        files=len(sources),
        unchanged_files=len(sources) - len(fresh),
        records=int(store.read("sources", these)["records"].sum()),
        messages=store.count("messages"),
        merged=merged,
        skips=tuple(skips),
        warnings=(*exclusions.warnings(), *_warnings(merged, intake.other_scope if scope != "default" else 0)),
    )
    if paths and not (summary.records or undone):
        raise MemsiftError(_nothing_read(paths, summary.skips))
    return summary


def clean_stored(store: Transaction, settings: Settings) -> Exclusions:
    """Apply the secret patterns and exclusions that the store has not been through, to its history too."""
    exclusions = Exclusions(store, settings.exclude)
    cleaned_with = f"{fingerprint(settings.secrets, settings.exclude)}-{__version__}"
    changed = store.manifest.cleaned_with != cleaned_with
    if changed or settings.exclude.people:  # a new alias changes whom an entry means
        for table in ("messages", "revisions"):
            exclusions.notice(store.scan(table))
        exclusions.save()
    excluded = exclusions.excluded()
    if not (changed or (settings.exclude.people and store.count("messages", excluded))):
        return exclusions

    # Text that an edit replaced may lie in retired files and in old versions of the index.
    store.purging = bool(store.before.manifest.tables)
    staging, text, emptied = Staging(store), pl.col("text"), []
    for file in store.files("messages"):
        cleaned = pl.when(~excluded).then(mask_narrowly(text, settings.secrets))
        rows = scan_files([file], "messages").collect().with_columns(text=cleaned, was=text)
        staging.overrule(rows.filter(text.ne_missing(pl.col("was"))))
        emptied.append(rows.filter(text.is_null())["message_id"])
    unclean = excluded | (text != mask_narrowly(text, settings.secrets))
    store.erased_parts.update(store.read("revisions", unclean)["part_id"].fill_null(""))
    store.remove("revisions", excluded)
    store.update("revisions", unclean, text=mask_narrowly(text, settings.secrets))
    erase_changes(store, holds_secret(text, settings.secrets, wide=settings.secrets.mask_stored))
    staging.merge(settings.secrets)
    screen_stored(store, settings.secrets)
    if emptied:
        read_again(store, pl.concat(emptied))  # in case the exclusion is lifted
    store.manifest.cleaned_with = cleaned_with
    return exclusions


def files_that_held(store: Snapshot, message_ids: pl.Series | list[str]) -> pl.DataFrame:
    """The latest import of each file that held one of these messages, the newest first."""
    seen = store.scan("sightings").filter(among("message_id", message_ids), ~pl.col("deleted"))
    imports = store.scan("imports").join(seen, on="origin", how="semi").sort("run", "file", descending=[True, False])
    return imports.unique("origin", keep="first", maintain_order=True).collect()


def read_again(store: Transaction, message_ids: pl.Series | list[str]) -> None:
    """Have a later run read the files that held these messages, though the files have not changed."""
    if len(message_ids):
        store.update("sources", among("origin", files_that_held(store, message_ids)["origin"]), read_with=pl.lit(""))


def recover_text(store: Transaction, message_ids: list[str], settings: Settings) -> list[str]:
    """Take the text of these messages from their exports, where those still lie unchanged, and return the rest."""
    if not message_ids:
        return []
    intake, missing = Intake(Staging(store), settings, Exclusions(store, settings.exclude)), set(message_ids)
    for held in files_that_held(store, message_ids).iter_rows(named=True):
        if source := unchanged_source(held, settings):
            intake.read(source, held["origin"], readers.ReadLog(), scope=held["scope"], trusted=held["trusted"])
    seen = store.read("sightings", among("message_id", message_ids))
    intake.staging.conversations.extend(seen["conversation_key"].unique())
    left = sorted(missing.intersection(intake.merge().textless))
    read_again(store, left)
    return left


def unchanged_source(imported: dict[str, str], settings: Settings) -> readers.Source | None:
    """The file of a row of `imports`, if it is still as it was."""
    with suppress(MemsiftError):
        for source in readers.discover([Path(imported["path"])] if imported["path"] else [], settings.input):
            if fingerprint(source.fingerprint, imported["scope"]) == imported["origin"]:
                return source
    return None


def content_digest(path: Path) -> str | None:
    """What tells a file that has changed from one that was only written again."""
    with suppress(OSError), path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
    return None


def _place(source: readers.Source, scope: str) -> str:
    return fingerprint(os.fsencode(source.path).hex(), scope)


def _undone(store: Snapshot, sources: dict[str, readers.Source], scope: str) -> list[str]:
    """The origins of the files in folders that are as they were when their import was undone."""
    undone = store.read("undone")
    origins, contents = set(undone["origin"]), undone.drop_nulls("content").rows_by_key("place", named=True)

    def rewritten(source: readers.Source) -> bool:
        earlier = {row["content"] for row in contents.get(_place(source, scope), ())} if contents else set()
        return bool(earlier) and content_digest(source.path) in earlier

    return [origin for origin, s in sources.items() if not s.named and (origin in origins or rewritten(s))]


def _import(
    intake: Intake, sources: dict[str, readers.Source], scope: str, trusted: bool, read_with: str, progress: Progress
) -> Merged:
    """Read and merge the files, and note what was read in place of what is known of their earlier versions."""
    store, described, skips = intake.staging.transaction, [], []
    done, total = 0, sum(source.size for source in sources.values())
    for origin, source in sources.items():
        progress("Reading", done, total)
        records = intake.read(source, origin, log := readers.ReadLog(), scope=scope, trusted=trusted)
        skips += [(origin, skip) for skip in log.skips]
        names = {"file": source.name, "path": as_text(source.path), "place": _place(source, scope)}
        described.append({"origin": origin, "format": log.formats.get(source.name), "records": records, **names})
        done += source.size
    nameless = Nameless(store)
    shared = {"run": store.manifest.sequence, "read_with": read_with, "scope": scope, "trusted": trusted}
    imports = pl.DataFrame([row | shared for row in described], TABLES["imports"])
    imports = mask_file_names(imports, intake.settings.secrets).with_columns(nameless.column(pl.col("file", "path")))
    otherwise = store.read("imports", pl.col("read_with") != read_with)
    intake.staging.reread += _earlier_versions(otherwise, imports.filter(pl.col("records") > 0)).rows()
    merged = intake.merge()
    progress("Reading", total, total)

    for cause, counts in (("excluded", intake.excluded), ("forgotten", merged.forgotten)):
        skips += [(origin, _left_out(sources[origin].name, cause, count)) for origin, count in counts.items() if count]
    skipped = pl.DataFrame([{"origin": origin, **asdict(skip)} for origin, skip in skips], TABLES["skips"])
    skipped = mask_file_names(skipped, intake.settings.secrets)
    outdated = among("origin", _earlier_versions(store.read("sources"), imports)["earlier"])
    store.replace("sources", outdated, imports)
    store.replace("skips", outdated, skipped.with_columns(nameless.column(pl.col("file", "position"))))
    store.append("imports", imports)
    store.remove("undone", among("place", imports["place"]))
    return merged


def _earlier_versions(known: pl.DataFrame, imports: pl.DataFrame) -> pl.DataFrame:
    """Pairs of origins, `earlier` and `origin`, of the same file. Format 1 knew a file only by its name as given."""
    known = known.with_columns(earlier="origin")
    by_key = ((known, "origin"), (known, "place"), (known.filter(pl.col("place").is_null()), "file"))
    pairs = (imports.join(rows, on=["scope", key]).select("earlier", "origin") for rows, key in by_key)
    return pl.concat(pairs).unique()


def _left_out(file: str, cause: str, count: int) -> readers.Skip:
    return readers.Skip(file, "", cause, _LEFT_OUT[cause], count, expected=True)


def _warnings(merged: Merged, other_scope: int) -> Iterator[str]:
    if merged.shared_ids:
        yield (
            f"rows that share an id with a message of another speaker or time: {merged.shared_ids:,}. All were kept. "
            "Ids have to be unique within a conversation, so name the conversation, or set input.columns.id"
        )
    if merged.overruled:
        yield (
            f"messages that were found with two texts: {merged.overruled:,}. The one that seems older was not used. "
            "Give `edited_at` to say which is the later"
        )
    if other_scope:
        yield f"rows that name their own scope, which overrides --scope: {other_scope:,}"


def _nothing_read(paths: Sequence[Path], skips: Iterable[readers.Skip]) -> str:
    causes = sorted(skips, key=lambda skip: skip.expected)
    if not causes:
        return f"No chat messages in {', '.join(map(str, paths))}. Point memsift at a chat export."
    more = f" (and {len(causes) - 1} more skipped)" if len(causes) > 1 else ""
    return f"No chat messages could be read. {causes[0].file}: {causes[0].detail.rstrip('.')}{more}."
