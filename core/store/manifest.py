"""The one file that says what a store holds. Replacing it is the commit."""

import json
import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from memsift.errors import MemsiftError
from memsift.store.checksums import damage, sealed, unsealed
from memsift.store.tables import DERIVED, TABLES

FORMAT_VERSION = 2
MANIFEST = "manifest.json"
# What cannot be derived again is written twice, so that one damaged file loses nothing.
SPARE_MANIFEST = "spare/manifest.json"


@dataclass
class Manifest:
    """One committed state of a store."""

    format_version: int = FORMAT_VERSION
    commit_id: str = ""
    sequence: int = 0  # counts the commits
    tables: dict[str, list[str]] = field(default_factory=dict)  # each table's files, under tables/
    index: str | None = None  # the LanceDB table, under lance/
    index_version: int = 0
    index_updates: int = 0  # commits to that table since it was written afresh
    indexed_with: str = ""  # the release that wrote that table
    judged_with: str = ""  # the release of the last run
    history_from: int = 1  # the sequence number of the oldest run that can be undone
    retired: list[str] = field(default_factory=list)  # what the commit before used, kept for readers still on it
    dropped: list[str] = field(default_factory=list)  # what this commit gave up, to be deleted at once
    checksums: dict[str, str] = field(default_factory=dict)  # of each file that is in use or retired
    settings: dict[str, Any] = field(default_factory=dict)  # what the memories were built with, by dotted name
    cleaned_with: str = ""  # a digest of the secret patterns and exclusions that the messages have been through

    @property
    def mark(self) -> str:
        """What the name of every file starts with that is written for this state."""
        return f"{self.sequence}-{self.commit_id[:8]}"

    @property
    def index_folder(self) -> str | None:
        return f"lance/{self.index}.lance" if self.index else None

    def paths(self) -> set[str]:
        """Everything that this state uses, relative to the store."""
        files = {f"tables/{name}" for names in self.tables.values() for name in names}
        return files | ({self.index_folder} if self.index_folder else set())

    def spares(self) -> dict[str, str]:
        """Each second copy, with the file that it is a copy of."""
        tables = self.tables if self.format_version > 1 else {}
        return {f"spare/{name}": f"tables/{name}" for table in tables.keys() - DERIVED for name in tables[table]}

    def files_in(self, path: str | None) -> list[str]:
        """The file of that name, or the files that the folder held when it was committed."""
        return ([name for name in self.checksums if name.startswith(f"{path}/")] or [path]) if path else []


def read_manifest(root: Path, name: str = MANIFEST) -> Manifest:
    """The store's current state."""
    try:
        content = unsealed((root / name).read_bytes(), since="sequence")
        if content["format_version"] > FORMAT_VERSION:
            raise MemsiftError(
                f"The store at {root} has format version {content['format_version']}, and this memsift reads up to "
                f"version {FORMAT_VERSION}. Upgrade memsift to open this newer store."
            )
        return Manifest(**content)
    except (FileNotFoundError, NotADirectoryError):
        if is_store(root):
            raise damage(root / name, "is missing") from None
        raise MemsiftError(f"There is no store at {root}. Build one with `memsift run`, or pass --store.") from None
    except (ValueError, KeyError, TypeError):
        raise damage(root / name, "is damaged or not memsift's") from None


def is_store(root: Path) -> bool:
    """Whether anything was ever committed here, also if the manifest has been lost since."""
    if (root / MANIFEST).exists():
        return True
    first_runs = tuple(mark for mark in open_marks(root) if mark.startswith("1-"))
    files = (file for folder in ("tables", "spare") for file in root.glob(f"{folder}/*/*.parquet"))
    return any(file.parent.name in TABLES and not file.name.startswith(first_runs) for file in files)


def open_marks(root: Path) -> list[str]:
    """The marks of the writers that have begun and not cleared up: the one at work, or those that died."""
    return [file.stem for file in root.glob("*.writing")]


def write_manifest(root: Path, manifest: Manifest, name: str = MANIFEST) -> None:
    """Commit."""
    with written_whole(root / name) as partial:
        partial.write_text(json.dumps(sealed(asdict(manifest)), indent=1), encoding="utf-8")


@contextmanager
def written_whole(path: Path) -> Iterator[Path]:
    """A temporary file to fill, which becomes `path` only once it is complete and on disk."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f"{uuid.uuid4().hex}.partial")
    try:
        yield partial
        with partial.open("r+b") as file:
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
