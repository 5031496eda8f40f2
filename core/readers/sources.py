"""Finds the files under the paths that a user names, without opening any."""

import hashlib
import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cache
from pathlib import Path

from memsift.errors import MemsiftError
from memsift.readers import layout
from memsift.readers.options import ReadOptions


@dataclass(frozen=True)
class Source:
    """One file on disk, which need not be read again while its fingerprint stays the same."""

    name: str
    path: Path
    fingerprint: str
    size: int
    modified_at: datetime
    named: bool  # by the user, rather than found in a folder


def discover(paths: Sequence[Path], options: ReadOptions, *, skip: Path | None = None) -> list[Source]:
    """The files at or under `paths`, each once, in a stable order. The folder `skip` is never entered."""
    visited = {skip.resolve()} if skip else set()
    sources: dict[Path, Source] = {}
    shared_stamp = cache(_stamp)
    for path in paths:
        try:
            files = _files(path, visited)
        except OSError as error:
            raise MemsiftError(f"Cannot read {error.filename}: {error.strerror}.") from None
        for file in files:
            absolute = Path(os.path.abspath(file))  # noqa: PTH100 (a link's own name and neighbours matter)
            stamps = [_stamp(file), *(shared_stamp(Path(other)) for other in layout.companions(absolute))]
            size, modified = 0, 0.0
            with suppress(OSError):  # reading it will say what is wrong
                status = file.stat()
                size, modified = status.st_size, status.st_mtime
            source = Source(
                name=as_text(file),
                path=absolute,
                fingerprint=hashlib.sha256(os.fsencode("\n".join(stamps))).hexdigest()[:32],
                size=size,
                modified_at=datetime.fromtimestamp(modified, UTC),
                named=file == path,
            )
            sources.setdefault(Path(os.path.realpath(file)), source)
    return list(sources.values())


def as_text(path: Path) -> str:
    """A path as valid Unicode, which a file's name need not be."""
    return os.fsencode(path).decode(errors="replace")


def _files(path: Path, visited: set[Path]) -> list[Path]:
    if path.is_file():
        return [path]
    if not path.exists():
        raise MemsiftError(f"{path} does not exist. Give the path of an export: a file, a folder or a zip.")
    if not path.is_dir():
        raise MemsiftError(f"{path} is not a regular file. Save the export to a file first.")
    files = list(_walk(path, set(visited)))
    if not files:
        raise MemsiftError(f"{path} holds no files to read. Put the exports there, or give another path.")
    return files


def _walk(folder: Path, visited: set[Path]) -> Iterator[Path]:
    if folder.resolve() in visited:
        return
    visited.add(folder.resolve())
    for entry in sorted(folder.iterdir()):
        if layout.is_litter(entry.name):
            continue
        if entry.is_dir() and os.access(entry, os.R_OK | os.X_OK):
            yield from _walk(entry, visited)
        elif entry.is_file() or entry.is_dir() or not entry.exists():
            yield entry  # a locked folder or a broken link too, so that it is reported and costs nothing else


def _stamp(path: Path) -> str:
    try:
        status = path.stat()
    except OSError:
        return ""
    return f"{path.resolve()}\n{status.st_size}\n{status.st_mtime_ns}"
