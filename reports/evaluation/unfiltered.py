"""The baseline that differs only in what is stored: every sentence that a person typed, under memsift's own recall."""

import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl

from memsift.settings import Settings
from memsift.stages.index import update_index
from memsift.stages.progress import silent
from memsift.store.cache import caches
from memsift.store.snapshot import Snapshot, among
from memsift.store.transaction import writing
from memsift.transforms.consolidation.memories import MEMORY_ID
from memsift.transforms.guards.opt_out import OPTED_OUT


@contextmanager
def unfiltered(store: Snapshot, scopes: Sequence[str], settings: Settings) -> Iterator[Snapshot]:
    """A temporary store in which each such sentence is a lasting memory, as it was said and with its surroundings."""
    these = among("scope", list(scopes))
    typed = ((pl.col("role") == "user") | pl.col("trusted")) & (pl.col("statement").str.strip_chars() != "")
    searched = typed & ~pl.col("rule_reason").is_in(["secret", OPTED_OUT]).fill_null(False)
    decisions = store.read("decisions", these).with_columns(searched=searched)
    people = store.read("people", these)
    memories = _as_memories(decisions.filter("searched"), people)
    with TemporaryDirectory(prefix="memsift-") as folder, writing(Path(folder, "store"), 0, create=True) as everything:
        for cache in caches(store.root.absolute(), "vectors"):  # as links, so that the store's own stay as they are
            linked = everything.root / "cache" / cache.folder.name
            shutil.copytree(cache.folder, linked, copy_function=lambda source, link: Path(link).symlink_to(source))
        everything.append("decisions", decisions.with_columns(pl.when(~pl.col("searched")).then("rule_reason")))
        for table, rows in {"progress": store.read("progress", these), "people": people}.items():
            everything.append(table, rows)
        for table in ("memories", "citations"):
            everything.append(table, memories)
        update_index(everything, list(scopes), (), settings, everything=True, progress=silent)
        everything.manifest.settings = store.manifest.settings
        yield everything


def _as_memories(sentences: pl.DataFrame, people: pl.DataFrame) -> pl.DataFrame:
    name, speakers = pl.coalesce("speaker_name", "speaker"), people.select("scope", "person_id", speaker="handle")
    return (
        sentences.filter(~pl.col("continues"))
        .join(speakers.unique(["scope", "speaker"]), on=["scope", "speaker"], how="left")
        .with_columns(fact=0)
        .with_columns(
            **dict.fromkeys(("superseded_by", "valid_until", "event_start", "event_end", "worth"), None),
            **dict.fromkeys(("instruction", "pinned", "edited"), False),
            **{column: pl.lit(value) for column, value in {"status": "active", "tier": "lasting"}.items()},
            **dict.fromkeys(("type", "trust"), pl.lit("fact")),
            memory_id=MEMORY_ID,
            text=pl.concat_str(name, "statement", separator=": ", ignore_nulls=True),
            confidence=1,
            quote=True,
            primary=True,
            source_username="speaker",
            source_display_name=name,
            subject_person_ids=pl.concat_list("person_id").list.drop_nulls(),
            subject_names=pl.concat_list(name),
            observed_at="sent_at",
        )
    )
