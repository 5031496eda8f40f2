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

FORMAT_VERSION = 1
MANIFEST = "manifest.json"


@dataclass
class Manifest:
    """One committed state of a store."""

    format_version: int = FORMAT_VERSION
    commit_id: str = ""
    tables: dict[str, list[str]] = field(default_factory=dict)  # each table's files, under tables/
    index: str | None = None  # the LanceDB table, under lance/
    index_version: int = 0
    index_updates: int = 0  # commits to that table since it was written afresh
    indexed_with: str = ""  # the release that wrote that table
    retired: list[str] = field(default_factory=list)  # what the commit before used, kept for readers still on it
    settings: dict[str, Any] = field(default_factory=dict)  # what the memories were built with, by dotted name
    cleaned_with: str = ""  # a digest of the secret patterns and exclusions that the messages have been through

    def paths(self) -> set[str]:
        """Everything that this state uses, relative to the store."""
        files = {f"tables/{name}" for names in self.tables.values() for name in names}
        return files | ({f"lance/{self.index}.lance"} if self.index else set())


def read_manifest(root: Path) -> Manifest:
    """The store's current state."""
    try:
        content = json.loads((root / MANIFEST).read_bytes())
        if content["format_version"] > FORMAT_VERSION:
            raise MemsiftError(
                f"The store at {root} has format version {content['format_version']}, and this memsift reads up to "
                f"version {FORMAT_VERSION}. Upgrade memsift to open this newer store."
            )
        return Manifest(**content)
    except (FileNotFoundError, NotADirectoryError):
        raise MemsiftError(f"There is no store at {root}. Build one with `memsift run`, or pass --store.") from None
    except (ValueError, KeyError, TypeError):
        raise MemsiftError(f"{root / MANIFEST} is damaged or not memsift's. Restore it, or use a new store.") from None


def write_manifest(root: Path, manifest: Manifest) -> None:
    """Commit."""
    with written_whole(root / MANIFEST) as partial:
        partial.write_text(json.dumps(asdict(manifest), indent=1), encoding="utf-8")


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
