"""Changing a store: one writer at a time, and all or nothing."""

import copy
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path

import polars as pl
from filelock import FileLock, Timeout

from memsift.errors import MemsiftError, TransientError
from memsift.store.manifest import MANIFEST, Manifest, read_manifest, write_manifest
from memsift.store.snapshot import Snapshot, scan_files

LOCK = "writer.lock"
REPORT = "report.html"
WORKING_FOLDERS = ("tables", "lance", "cache", "scratch")

# A table's small files are merged once there are this many.
SMALL_FILE_BYTES = 2_000_000
MAX_SMALL_FILES = 8


class Transaction(Snapshot):
    """A state in the making. It reads its own writes, and nobody else sees them before `commit`."""

    def __init__(self, before: Snapshot) -> None:
        super().__init__(before.root, copy.deepcopy(before.manifest))
        self.before = before
        self.scratch = before.root.absolute() / "scratch"
        # The parts that lost text which has to vanish from the disk, and not only from the next state.
        self.erased_parts: set[str] = set()
        self.committed = False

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

    def commit(self) -> None:
        self.committed = True
        if self.manifest == self.before.manifest:
            return
        self._merge_small_files()
        if self.erased_parts:
            (self.root / REPORT).unlink(missing_ok=True)
        self.manifest.retired = (
            [] if self.erased_parts else sorted(self.before.manifest.paths() - self.manifest.paths())
        )
        self.manifest.commit_id = uuid.uuid4().hex
        write_manifest(self.root, self.manifest)

    def _merge_small_files(self) -> None:
        for table in self.manifest.tables:
            small = [file for file in self.files(table) if file.stat().st_size < SMALL_FILE_BYTES]
            while len(small) >= MAX_SMALL_FILES:
                merged, small = small[:MAX_SMALL_FILES], small[MAX_SMALL_FILES:]
                self.append(table, scan_files(merged, table).collect())
                for file in merged:
                    self.drop(table, file)


_open: ContextVar[Transaction | None] = ContextVar("open", default=None)


@contextmanager
def writing(root: Path, wait_seconds: float, *, create: bool = False) -> Iterator[Transaction]:
    """Hold the writer's lock. Whatever is not committed inside the block leaves no trace."""
    if (outer := _open.get()) and outer.committed and outer.root == root:  # a run's sweep, under the run's lock
        try:
            yield Transaction(Snapshot.open(root))
        finally:
            _sweep(root)
        return
    existed = root.exists()
    if create and not (root / MANIFEST).exists():
        _prepare_folder(root)
    else:
        read_manifest(root)
    lock = FileLock(root / LOCK)  # the kernel's lock, which ends with its process
    try:
        lock.acquire(timeout=wait_seconds)
    except Timeout:
        raise TransientError(
            f"Another memsift process is writing to {root}. Try again when it ends, or raise run.lock_wait_seconds."
        ) from None
    try:
        transaction = Transaction(Snapshot(root, _sweep(root)))
        token = _open.set(transaction)
        try:
            yield transaction
        finally:
            _open.reset(token)
            _sweep(root)
            if not (root / MANIFEST).exists():
                _remove_unborn(root, keep_folder=existed)
    finally:
        lock.release()


def _prepare_folder(root: Path) -> None:
    # The lock is a store's first file, so a folder that has it is what a killed first run left.
    others = [entry for entry in root.glob("[!.]*") if entry.name != "lost+found"]
    if root.is_file() or (others and not (root / LOCK).exists()):
        raise MemsiftError(f"{root} holds other files and is not a memsift store. Give --store a new or empty folder.")
    root.mkdir(parents=True, exist_ok=True)
    root.chmod(0o700)


def _sweep(root: Path) -> Manifest:
    """Delete what the committed state does not use: replaced files, and the leavings of a failed or killed run."""
    manifest = read_manifest(root) if (root / MANIFEST).exists() else Manifest()
    used = manifest.paths() | set(manifest.retired)
    for pattern in ("tables/*/*", "lance/*.lance", "scratch", "*.partial", "runs/*.partial", "cache/*/*.partial"):
        for path in root.glob(pattern):
            if path.relative_to(root).as_posix() in used:
                continue
            if path.is_dir():
                shutil.rmtree(path)
            else:
                path.unlink(missing_ok=True)
    return manifest


def _remove_unborn(root: Path, *, keep_folder: bool) -> None:
    for folder in WORKING_FOLDERS:
        shutil.rmtree(root / folder, ignore_errors=True)
    with suppress(OSError):
        (root / LOCK).unlink()
        if not keep_folder:
            root.rmdir()
