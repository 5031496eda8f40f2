"""Deleting files from a store. A file goes only if a commit gave it up, or a writer that never committed made it.

Every writer leaves an empty file MARK.writing while it works, and starts the name of each file of its own with MARK.
"""

import re
import shutil
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from filelock import FileLock

from memsift.store.checksums import DamageError, damage
from memsift.store.manifest import (
    MANIFEST,
    SPARE_MANIFEST,
    Manifest,
    is_store,
    open_marks,
    read_manifest,
    write_manifest,
)

LOCK = "writer.lock"
_DATA = ("tables/*/*.parquet", "spare/*/*.parquet", "lance/*.lance")
_UNFINISHED = ("scratch", "*.partial", "runs/*.partial", "spare/*.partial", "[cst]*/*/*.partial")
_NAME = re.compile(r"(?:(?P<mark>(?P<sequence>\d+)-[0-9a-f]{8})-|memories-)?[0-9a-f]{12,32}")


def strays(root: Path, manifest: Manifest) -> dict[str, str | None]:
    """The store's own kinds of file that the manifest does not know, each with its writer's mark if it has one."""
    known = {*manifest.paths(), *manifest.spares(), *manifest.retired, *manifest.dropped}
    found = {
        path.relative_to(root).as_posix(): _NAME.fullmatch(path.stem) for kind in _DATA for path in root.glob(kind)
    }
    return {path: name["mark"] for path, name in sorted(found.items()) if name and path not in known}


def newer_than(root: Path, manifest: Manifest) -> bool:
    """Whether the store has had a commit that this manifest does not know of."""
    marks = [mark for mark in strays(root, manifest).values() if mark]
    with suppress(DamageError):
        marks += [read_manifest(root, SPARE_MANIFEST).mark] if (root / SPARE_MANIFEST).exists() else []
    unfinished = _unfinished(root, manifest)
    return any(_sequence(mark) > manifest.sequence and mark not in unfinished for mark in marks)


def sweep(root: Path) -> Manifest:
    """Clear up after the last commit and after writers that failed or died, under the lock. It returns the state."""
    manifest = read_manifest(root) if is_store(root) else Manifest()
    if newer_than(root, manifest):
        raise damage(root / MANIFEST, "is older than the store's other files, so nothing was changed")
    spare = root / SPARE_MANIFEST
    twinned = manifest.sequence > 0
    if not (twinned and spare.exists() and spare.read_bytes() == (root / MANIFEST).read_bytes()):
        spare.unlink(missing_ok=True)
    discard(root, manifest.dropped)
    discard_unused(root, manifest, _unfinished(root, manifest))
    discard(root, (f"{mark}.writing" for mark in open_marks(root)))
    if twinned and not spare.exists():
        write_manifest(root, manifest, SPARE_MANIFEST)
    return manifest


def finish_for_the_dead(root: Path) -> None:
    """Let a reader delete what a killed writer had erased, so that it does not lie there until the next write."""
    if open_marks(root) and (root / MANIFEST).exists():
        # A living writer holds the lock, and a reader may have no right to write.
        with suppress(OSError, DamageError), FileLock(root / LOCK, timeout=0):
            sweep(root)


def discard_unused(root: Path, manifest: Manifest, marks: Iterable[str]) -> None:
    """Delete what the writers of these marks made and the manifest does not use."""
    marks, in_use = set(marks), manifest.paths()
    unused = [
        path
        for path, mark in strays(root, manifest).items()
        # An upgrade makes second copies of files that are older than itself.
        if mark in marks or (marks and path.startswith("spare/") and path.replace("spare", "tables", 1) in in_use)
    ]
    discard(root, [*unused, *(str(path.relative_to(root)) for kind in _UNFINISHED for path in root.glob(kind))])


def discard(root: Path, paths: Iterable[str]) -> None:
    """Delete these files and folders of the store."""
    for name in paths:
        path = root / name
        if Path(name).is_absolute() or ".." in Path(name).parts:  # a manifest may have been edited
            continue
        if path.is_dir():
            shutil.rmtree(path)
        else:
            path.unlink(missing_ok=True)


def _unfinished(root: Path, manifest: Manifest) -> set[str]:
    """The marks of the writers that began from this state."""
    return {mark for mark in open_marks(root) if _sequence(mark) == manifest.sequence + 1}


def _sequence(mark: str) -> int:
    number = mark.partition("-")[0]
    return int(number) if number.isdecimal() else 0
