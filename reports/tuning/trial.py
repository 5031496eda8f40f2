"""A store as other settings would make it, without changing it."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from memsift.settings import Settings, changed, to_record
from memsift.stages.consolidate import consolidate_scopes
from memsift.stages.index import update_index
from memsift.stages.judge import judge
from memsift.stages.progress import Progress, silent
from memsift.store.snapshot import Snapshot, among
from memsift.store.transaction import writing


@contextmanager
def trial(
    root: Path, settings: Settings, *, searchable: bool = True, progress: Progress = silent
) -> Iterator[Snapshot]:
    """Run the real stages in a transaction that is never committed. It holds the writer's lock meanwhile."""
    with writing(root, settings.run.lock_wait_seconds) as store:
        judged_before = among("part_id", store.read("progress")["part_id"])
        judged = judge(store, changed(settings, {"run.settle_minutes": 0}), only=judged_before, progress=progress)
        scopes = consolidate_scopes(store, judged, settings)
        if scopes and searchable:
            # A table of its own, which goes with the transaction. An update in place would stay in the store's.
            update_index(store, scopes, judged.part_ids, settings, everything=True, progress=progress)
        store.manifest.settings = to_record(settings)
        yield store
