"""Taking back what a run imported.

Messages follow from their sightings, and all else from the messages. So undoing takes a run's sightings away, and
derives the rest again. What later runs brought and what people added, named or corrected is not touched.
"""

from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path

import polars as pl

from memsift.errors import MemsiftError
from memsift.profile.files import refresh_profiles
from memsift.settings import Settings, as_built, changed
from memsift.stages.history import changes
from memsift.stages.index import index
from memsift.stages.ingest import clean_stored, content_digest, files_that_held, recover_text, unchanged_source
from memsift.stages.judge import judge
from memsift.stages.merge import Staging
from memsift.stages.publish import commit, consolidate_checked
from memsift.store.cache import leaving_no_trace
from memsift.store.run_files import find_run, record_files
from memsift.store.snapshot import Snapshot, among
from memsift.store.tables import TABLES
from memsift.store.transaction import Transaction, writing


@dataclass(frozen=True)
class Undone:
    """What undoing a run did, or would do. The numbers count messages."""

    run_id: str
    files: int
    removed: int
    restored: int  # to the text that they had before
    staying: int  # since other runs brought them too
    forgotten: int  # and so not brought back
    unreachable: int  # their earlier text was erased
    exports: list[str]  # the files that held those
    changes: pl.DataFrame
    warnings: tuple[str, ...] = ()


def undo(root: Path, settings: Settings, run_id: str | None, *, dry_run: bool = False) -> Undone:
    """Undo a run, by default the last that imported anything."""
    with writing(root, settings.run.lock_wait_seconds) as store, ExitStack() as stack:
        if dry_run:
            stack.enter_context(leaving_no_trace(root))
        run, run_id = _choose(store, run_id)
        built = changed(as_built(store.manifest.settings, settings), {"run.settle_minutes": 0})
        clean_stored(store, settings)
        these, files = _withdraw_files(store, run, settings)
        seen = store.read("sightings", these | (pl.col("replaced_in") == run)).select("message_id", "conversation_key")
        affected, forgotten = among("message_id", seen["message_id"]), store.read("forgotten")["message_id"]
        before = store.read("messages", affected).select("message_id", "wording")

        # A forgotten message keeps its id taken, so that it is known again and no other is taken for it.
        store.update("sightings", these & among("message_id", forgotten), replaced_in=pl.lit(store.manifest.sequence))
        store.remove("sightings", these & ~among("message_id", forgotten))
        store.update("sightings", pl.col("replaced_in") == run, replaced_in=pl.lit(None))
        staging = Staging(store)
        staging.conversations.extend(seen["conversation_key"].unique())
        textless = set(staging.merge(settings.secrets).textless).intersection(seen["message_id"])
        unreachable = recover_text(store, sorted(textless), settings)
        store.update("history", pl.col("run") == run, undone=pl.lit(True))

        after = store.read("messages", affected).select("message_id", "wording")
        staying = after.join(before, on=["message_id", "wording"], how="semi").height
        undone = Undone(
            run_id,
            files,
            removed=before.join(after, on="message_id", how="anti").height,
            restored=after.height - staying,
            staying=staying,
            forgotten=seen.filter(among("message_id", forgotten))["message_id"].n_unique(),
            unreachable=len(unreachable),
            exports=files_that_held(store, unreachable)["file"].unique(maintain_order=True).to_list(),
            changes=changes(store),
        )
        if judged_before := bool(store.manifest.settings):
            touched = pl.col("conversation_key").is_in(seen["conversation_key"].unique().implode())
            parts = store.scan("messages").filter(touched).select("part_id").unique().collect().to_series()
            judged = judge(store, built, only=among("part_id", [*parts, *store.erased_parts]))
            scopes, changed_now = consolidate_checked(store, judged, built, allow_removal=True)
            undone = replace(undone, changes=changed_now)
            if not dry_run:
                index(store, scopes, judged.part_ids, built)
        if not dry_run:
            commit(store, built, built_with_them=judged_before)
            undone = replace(undone, warnings=tuple(refresh_profiles(store, settings).warnings))
        return undone


def _choose(store: Snapshot, given: str | None) -> tuple[int, str]:
    """The sequence number and the id of the run that is meant, provided that it can be undone."""
    history, importing = store.read("history").sort("run"), set(store.read("imports")["run"])
    if given is None:
        history = history.filter(pl.col("run").is_in(importing), pl.col("run") >= store.manifest.history_from)
        if history.is_empty():
            raise MemsiftError("No import is left that can be undone. `memsift runs` lists the runs.")
        return history["run"][-1], history["run_id"][-1]
    recorded = {file.stem.rpartition("-")[2] for file in record_files(store.root)}
    run_id = find_run(given, recorded.union(history["run_id"]))
    if (found := history.filter(run_id=run_id)).is_empty():
        problem = "changed nothing, was held, or was made by a release that kept no history"
    elif found["undone"].item():
        problem = "has been undone already"
    elif found["run"].item() < store.manifest.history_from:
        problem = "is older than the history that run.history keeps, but `memsift forget` can erase what it brought"
    elif found["run"].item() not in importing:
        problem = "imported nothing. To take back a change of settings, run with the earlier ones"
    else:
        return found["run"].item(), run_id
    raise MemsiftError(f"There is nothing to undo: run {run_id} {problem}.")


def _withdraw_files(store: Transaction, run: int, settings: Settings) -> tuple[pl.Expr, int]:
    """Take the run's files off the record. It returns which sightings came from them, and how many files there are."""
    imports = store.read("imports")
    own = imports.filter(run=run)
    new = own.join(imports.filter(pl.col("run") < run), on="origin", how="anti")
    # A later run that only read the same file again, under other settings, brought nothing of its own.
    these = (pl.col("run") == run) | (among("origin", new["origin"]) & (pl.col("run") > run))
    store.remove("imports", these)

    current = among("origin", own["origin"])
    places = store.read("sources", current)["place"]
    earlier = store.read("imports", among("place", places)).sort("run").unique("place", keep="last")
    store.replace("sources", current, earlier.with_columns(read_with=pl.lit("")))
    store.remove("skips", current)
    rows = [
        {**row, "content": content_digest(source.path) if (source := unchanged_source(row, settings)) else None}
        for row in new.iter_rows(named=True)
    ]
    store.append("undone", pl.DataFrame(rows, TABLES["undone"]))
    return these, own.height
