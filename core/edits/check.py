"""Finding a store's damaged files, and mending them."""

import copy
import shutil
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import polars as pl

from memsift.edits.salvage import salvage
from memsift.settings import Settings, as_built, changed
from memsift.stages.ingest import files_that_held, recover_text
from memsift.stages.judge import Judged, judge
from memsift.stages.merge import Staging, describe_parts
from memsift.stages.publish import commit, publish
from memsift.store.cache import cache_problem
from memsift.store.checksums import DamageError, forget_checksums, page_is_sound, problem_with
from memsift.store.manifest import (
    MANIFEST,
    SPARE_MANIFEST,
    Manifest,
    is_store,
    open_marks,
    read_manifest,
    write_manifest,
    written_whole,
)
from memsift.store.migration import first_sightings
from memsift.store.run_files import REPORT, SET_ASIDE, held_files, held_problem, read_record, record_files
from memsift.store.snapshot import Snapshot, among, scan_files
from memsift.store.sweeping import discard, newer_than, strays, sweep
from memsift.store.tables import DERIVED
from memsift.store.transaction import Transaction, locked
from memsift.transforms.schemas import TIME

_CONSOLIDATED = {"memories", "citations", "people", "changes", "terms"}
_UNKNOWN = "belongs to no state that the manifest knows"


@dataclass
class Checked:
    """What a check found, and what its repair could not bring back."""

    files: int = 0
    damage: dict[str, str] = field(default_factory=dict)  # the problem of each file
    set_aside: int = 0
    lost_tables: list[str] = field(default_factory=list)  # of which both copies of a file were damaged
    lost_messages: int = 0
    lost_memories: list[tuple[str, str]] = field(default_factory=list)  # ids and texts
    exports: list[str] = field(default_factory=list)  # the files that held the lost messages


def check(root: Path, settings: Settings, *, repair: bool = False) -> Checked:
    """Verify every file. A repair takes second copies, derives again what it can, and reads exports for the rest."""
    if not is_store(root):
        read_manifest(root)
    forget_checksums()
    with locked(root, settings.run.lock_wait_seconds):
        found = Checked()
        manifest = _latest_manifest(root, found.damage)
        disposable = _check_disposable(root, found)
        if manifest:
            found.files += len(manifest.checksums or manifest.paths()) + len(manifest.spares())
            found.damage |= _problems(root, manifest) | _spare_problems(root, manifest)
            found.damage |= dict.fromkeys(_unexplained(root, manifest), _UNKNOWN)
        if not (repair and found.damage):
            return found

        discard(root, disposable)
        manifest = manifest or salvage(root)
        for name in _unexplained(root, manifest):
            (root / SET_ASIDE / name).parent.mkdir(parents=True, exist_ok=True)
            (root / name).replace(root / SET_ASIDE / name)
            found.set_aside += 1
        _copy_twins(root, manifest)
        (root / SPARE_MANIFEST).unlink(missing_ok=True)
        if MANIFEST in found.damage:
            write_manifest(root, manifest)
        try:
            state = Snapshot(root, sweep(root))
            if (problems := _problems(root, manifest)) or "parts" not in manifest.tables:
                _rebuild(state, set(problems), settings, found)
        finally:
            sweep(root)
        return found


def _latest_manifest(root: Path, damage: dict[str, str]) -> Manifest | None:
    """The better of the two copies, or None if neither describes the files that are there."""
    copies: dict[str, Manifest] = {}
    for name in (MANIFEST, SPARE_MANIFEST):
        try:
            copies[name] = read_manifest(root, name)
        except DamageError:
            damage[name] = "is damaged" if (root / name).exists() else "is missing"
    main, spare = copies.get(MANIFEST), copies.get(SPARE_MANIFEST)
    if main and (main.format_version == 1 or open_marks(root)):  # it has no twin, or a killed writer has left none
        damage.pop(SPARE_MANIFEST, None)
    if main and not newer_than(root, main):
        if spare and spare.sequence < main.sequence:
            damage[SPARE_MANIFEST] = "is out of date"
        outdated = bool(strays(root, main)) and main.format_version == 1  # whose files do not show their age
        if not (outdated and "is missing" in Snapshot(root, main).problems().values()):
            return main
    if main:
        damage[MANIFEST] = "is older than the store's other files"
    if spare and not newer_than(root, spare):
        return spare
    # An earlier state that is whole is a backup, which someone has copied over the store.
    return next((state for state in (main, spare) if state and not Snapshot(root, state).problems()), None)


def _problems(root: Path, manifest: Manifest) -> dict[str, str]:
    retired = (name for path in manifest.retired for name in manifest.files_in(path) if name in manifest.checksums)
    found = {name: problem for name in retired if (problem := problem_with(root / name, manifest.checksums[name]))}
    found |= Snapshot(root, manifest).problems()
    if manifest.format_version == 1 and manifest.index_folder and not found and not _index_opens(root, manifest):
        found[manifest.index_folder] = "is damaged"
    return found


def _index_opens(root: Path, manifest: Manifest) -> bool:
    from memsift.store.vector_index import VectorIndex

    with suppress(OSError, ValueError, RuntimeError):
        index = VectorIndex(Snapshot(root, manifest))
        index.matching(["word"], "true", 1)
        return sum(rows.height for rows in index.rows_except(pl.Series([], dtype=pl.String))) > 0
    return False


def _spare_problems(root: Path, manifest: Manifest) -> dict[str, str]:
    found = {
        spare: problem_with(root / spare, manifest.checksums.get(name)) for spare, name in manifest.spares().items()
    }
    return {spare: problem for spare, problem in found.items() if problem}


def _unexplained(root: Path, manifest: Manifest) -> list[str]:
    """The files that no commit uses, and that are not known to be a killed writer's."""
    dead = {mark for mark in open_marks(root) if mark.startswith(f"{manifest.sequence + 1}-")}
    return [name for name, mark in strays(root, manifest).items() if mark not in dead]


def _check_disposable(root: Path, found: Checked) -> list[str]:
    """Check the files that a store can do without, and name those that are damaged."""
    problems = {file: cache_problem(file) for file in root.glob("cache/*/*.parquet")}
    problems |= {file: None if read_record(file) else "is damaged" for file in record_files(root)}
    problems |= {file: held_problem(file) for file in held_files(root)}
    problems |= {file: None if page_is_sound(file) else "is damaged" for file in root.glob(REPORT)}
    damaged = {file.relative_to(root).as_posix(): problem for file, problem in problems.items() if problem}
    found.files += len(problems)
    found.damage |= damaged
    return list(damaged)


def _copy_twins(root: Path, manifest: Manifest) -> None:
    for spare, name in manifest.spares().items():
        for sound, damaged in ((spare, name), (name, spare)):
            expected = manifest.checksums.get(name)
            if problem_with(root / damaged, expected) and not problem_with(root / sound, expected):
                with written_whole(root / damaged) as partial:
                    shutil.copyfile(root / sound, partial)


def _rebuild(state: Snapshot, damaged: set[str], settings: Settings, found: Checked) -> None:
    """Commit a state that does without the damaged files."""
    was, sound = state.manifest, copy.deepcopy(state.manifest)
    sound.tables = {table: [n for n in names if f"tables/{n}" not in damaged] for table, names in was.tables.items()}
    harmed = {table for table in was.tables if sound.tables[table] != was.tables[table]}
    readable = Snapshot(state.root, copy.deepcopy(sound))
    memories = readable.read("memories").select("memory_id", "text")
    # Conversations that were waiting for a run go on waiting, if it is still known which they are.
    whole = "progress" in was.tables and "progress" not in harmed
    known = readable.read("decisions")["message_id"]
    judged_before = among("part_id", readable.read("progress")["part_id"]) if whole else None

    rejudge = bool(harmed - _CONSOLIDATED) or "parts" not in was.tables
    for table in DERIVED if rejudge else _CONSOLIDATED:
        sound.tables.pop(table, None)
    sound.index = None
    sound.retired = sorted({*was.retired, *was.paths(), *was.spares()} - {*sound.paths(), *sound.spares()})
    store = Transaction(Snapshot(state.root, sound)).begin()
    store.manifest.retired = []
    if rejudge:
        for file in store.files("messages"):
            store.append("parts", describe_parts(scan_files([file], "messages").sort("part_id", "position").collect()))
    if harmed & {"messages", "sightings"}:
        _recover_messages(store, settings, found)
        # What was added by hand, or cut by forgetting, is in no export, and only what was derived from it tells of it.
        missing = set(known).difference(store.read("messages")["message_id"])
        found.lost_messages = max(found.lost_messages, len(missing))
    found.lost_tables = sorted(harmed - DERIVED - {"messages"})

    if was.settings:
        built = changed(as_built(was.settings, settings), {"run.settle_minutes": 0})
        if rejudge:
            judge(store, built, only=judged_before)
        publish(store, Judged(scopes=tuple(store.read("parts")["scope"].unique())), built, allow_removal=True)
    else:
        commit(store, settings, built_with_them=False)
    found.lost_memories = memories.join(store.read("memories"), on="memory_id", how="anti").rows()


def _recover_messages(store: Transaction, settings: Settings, found: Checked) -> None:
    seen = store.scan("sightings").filter(pl.col("replaced_in").is_null(), ~pl.col("deleted"))
    unseen = store.scan("messages").join(seen, on=["message_id", "version"], how="anti").collect()
    unknown, epoch = pl.lit(None, TIME), pl.lit(0).cast(TIME)
    placed = unseen.with_columns(
        revised_at=unknown,
        order_at=pl.col("sent_at").cum_max().over("conversation_key", order_by="position"),
        **dict.fromkeys(("exported_at", "order_exported_at"), epoch),
        **dict.fromkeys(("ordinal", "order_ordinal"), pl.col("position")),
    )
    store.append("sightings", first_sightings(placed))
    staging = Staging(store)
    staging.conversations.extend(store.scan("sightings").select("conversation_key").unique().collect().to_series())
    lost = recover_text(store, list(staging.merge(settings.secrets).textless), settings)
    found.lost_messages, found.exports = len(lost), files_that_held(store, lost)["file"].unique().sort().to_list()
