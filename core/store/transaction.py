"""Changing a store: one writer at a time, and all or nothing."""

import copy
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import replace
from pathlib import Path

import polars as pl
from filelock import FileLock, Timeout

from memsift.errors import BusyError, MemsiftError
from memsift.store.checksums import checksum
from memsift.store.manifest import (
    FORMAT_VERSION,
    MANIFEST,
    SPARE_MANIFEST,
    is_store,
    read_manifest,
    write_manifest,
    written_whole,
)
from memsift.store.migration import from_format_1
from memsift.store.run_files import erase_quotes
from memsift.store.snapshot import Snapshot, scan_files
from memsift.store.sweeping import LOCK, discard_unused, sweep

WORKING_FOLDERS = ("tables", "spare", "lance", "cache", "scratch")
# The one file that LanceDB changes in place. It only saves listing a folder, and would never match its checksum.
LANCE_HINT = "_versions/latest_version_hint.json"

# A table's small files are merged once there are this many.
SMALL_FILE_BYTES = 2_000_000
MAX_SMALL_FILES = 8


class Transaction(Snapshot):
    """A state in the making. It reads its own writes, and nobody else sees them before `commit`."""

    def __init__(self, before: Snapshot) -> None:
        manifest = copy.deepcopy(before.manifest)
        super().__init__(before.root, replace(manifest, commit_id=uuid.uuid4().hex, sequence=manifest.sequence + 1))
        self.before = before
        self.run_id = self.manifest.commit_id[:8]
        self.scratch = before.root.absolute() / "scratch"
        # The parts that lost text which has to vanish from the disk, and not only from the next state.
        self.erased_parts: set[str] = set()
        # Set when text may have to vanish that is in no part any more, but only in earlier states.
        self.purging = False
        self.committed = False

    @property
    def erases(self) -> bool:
        return self.purging or bool(self.erased_parts)

    @property
    def changed(self) -> bool:
        was = self.before.manifest
        return self.erases or replace(self.manifest, commit_id=was.commit_id, sequence=was.sequence) != was

    @property
    def state_id(self) -> str:
        return self.manifest.commit_id if self.changed else self.before.state_id

    def begin(self) -> "Transaction":
        """Leave the sign by which this writer's files are known for leavings if it dies."""
        (self.root / f"{self.manifest.mark}.writing").touch()
        if self.manifest.format_version < FORMAT_VERSION:
            self.manifest.tables |= from_format_1(self)
            self.manifest.format_version = FORMAT_VERSION
        return self

    def fork(self) -> "Transaction":
        """A copy to try something on, which is never committed."""
        trial = copy.copy(self)
        trial.manifest, trial.erased_parts = copy.deepcopy(self.manifest), set(self.erased_parts)
        return trial

    def append(self, table: str, rows: pl.DataFrame) -> None:
        if rows.height:
            self.adopt(table, self.write(table, rows))

    def adopt(self, table: str, file: str) -> None:
        self.manifest.tables.setdefault(table, []).append(file)

    def drop(self, table: str, file: Path) -> None:
        self.manifest.tables[table].remove(f"{table}/{file.name}")

    def remove(self, table: str, where: pl.Expr) -> int:
        """Rewrite the files that hold matching rows without them, and count those rows."""
        removed = 0
        for file in self.files(table):
            rows = scan_files([file], table)
            if matches := rows.select(where.sum()).collect().item():
                self.append(table, rows.filter(~where.fill_null(False)).collect())
                self.drop(table, file)
                removed += matches
        return removed

    def replace(self, table: str, where: pl.Expr, rows: pl.DataFrame) -> None:
        self.remove(table, where)
        self.append(table, rows)

    def update(self, table: str, where: pl.Expr, **values: pl.Expr) -> None:
        """Give the matching rows other values."""
        if (rows := self.read(table, where)).height:
            self.replace(table, where, rows.with_columns(**values))

    def commit(self) -> None:
        self.committed = True
        if not self.changed:
            self.manifest = self.before.manifest
            return
        self._merge_small_files()
        now, was = self.manifest, self.before.manifest
        replaced = was.paths() - now.paths()
        now.retired = [] if self.erases else sorted(replaced)
        now.dropped = sorted({*replaced, *was.retired, *was.spares()} - {*now.retired, *now.spares()})
        self._take_checksums()
        # Whatever can go before the commit goes now, where a kill cannot leave erased text behind.
        discard_unused(self.root, now, [now.mark])
        if self.erases:
            erase_quotes(self.root)
        write_manifest(self.root, now, SPARE_MANIFEST)
        write_manifest(self.root, now)

    def _merge_small_files(self) -> None:
        for table in self.manifest.tables:
            small = [file for file in self.files(table) if file.stat().st_size < SMALL_FILE_BYTES]
            while len(small) >= MAX_SMALL_FILES:
                merged, small = small[:MAX_SMALL_FILES], small[MAX_SMALL_FILES:]
                self.append(table, scan_files(merged, table).collect())
                for file in merged:
                    self.drop(table, file)

    def _take_checksums(self) -> None:
        """Add those of new files, and make their second copies. A known one stays, so that damage stays visible."""
        now, known = self.manifest, self.manifest.checksums
        names = [name for name in now.paths() if name != now.index_folder]
        if now.index_folder:
            (self.root / now.index_folder / LANCE_HINT).unlink(missing_ok=True)
            files = (file for file in (self.root / now.index_folder).rglob("*") if file.is_file())
            names += [file.relative_to(self.root).as_posix() for file in files]
        kept = {
            name: known[name]
            for path in (*now.retired, now.index_folder)
            for name in now.files_in(path)
            if name in known
        }
        now.checksums = kept | {name: known.get(name) or checksum(self.root / name) for name in sorted(names)}
        for spare, name in now.spares().items():
            if not (self.root / spare).exists():
                with written_whole(self.root / spare) as partial:
                    shutil.copyfile(self.root / name, partial)


_open: ContextVar[Transaction | None] = ContextVar("open", default=None)


@contextmanager
def writing(root: Path, wait_seconds: float, *, create: bool = False) -> Iterator[Transaction]:
    """Hold the writer's lock. Whatever is not committed inside the block leaves no trace."""
    if (outer := _open.get()) and outer.committed and outer.root == root:  # a run's sweep, under the run's lock
        try:
            yield Transaction(Snapshot.open(root)).begin()
        finally:
            sweep(root)
        return
    existed = root.exists()
    if create and not is_store(root):
        _prepare_folder(root)
    else:
        read_manifest(root)
    with locked(root, wait_seconds):
        before = Snapshot(root, sweep(root))
        before.verify()  # or damage would be copied into new files, under sound checksums
        token = _open.set(transaction := Transaction(before))
        try:
            yield transaction.begin()
        finally:
            _open.reset(token)
            sweep(root)
            if not (root / MANIFEST).exists():
                _remove_unborn(root, keep_folder=existed)


@contextmanager
def locked(root: Path, wait_seconds: float) -> Iterator[None]:
    """Keep other writers out."""
    lock = FileLock(root / LOCK)  # the kernel's lock, which ends with its process
    try:
        lock.acquire(timeout=wait_seconds)
    except Timeout:
        raise BusyError(
            f"Another memsift process is writing to {root}. Try again when it ends, or raise run.lock_wait_seconds."
        ) from None
    try:
        yield
    finally:
        lock.release()


def _prepare_folder(root: Path) -> None:
    # The lock is a store's first file, so a folder that has it is what a killed first run left.
    others = [entry for entry in root.glob("[!.]*") if entry.name != "lost+found"]
    if root.is_file() or (others and not (root / LOCK).exists()):
        raise MemsiftError(f"{root} holds other files and is not a memsift store. Give --store a new or empty folder.")
    root.mkdir(parents=True, exist_ok=True)
    root.chmod(0o700)


def _remove_unborn(root: Path, *, keep_folder: bool) -> None:
    for folder in WORKING_FOLDERS:
        shutil.rmtree(root / folder, ignore_errors=True)
    with suppress(OSError):
        (root / LOCK).unlink()
        if not keep_folder:
            root.rmdir()
