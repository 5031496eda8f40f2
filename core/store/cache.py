"""Costly results, kept by a digest of their input.

Cache files stand outside the manifest: each is valid alone, so a killed run keeps its work and several workers can
add to one cache. Each has its checksum in its name. One that is damaged is deleted, and its results are made again.
"""

import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import polars as pl

from memsift.store.checksums import checksum, decodes, problem_with
from memsift.store.manifest import written_whole
from memsift.store.snapshot import among
from memsift.store.transaction import MAX_SMALL_FILES, SMALL_FILE_BYTES
from memsift.transforms.ids import digest

ROW_GROUP_ROWS = 4096


class Cache:
    """Rows of `key` and `value`, under `cache/KIND-MODEL`."""

    def __init__(self, root: Path, name: str) -> None:
        self.folder = root / "cache" / name

    def get(self, keys: pl.Series | None = None) -> pl.DataFrame | None:
        """The rows of these keys, or all rows. None when there are none."""
        if not (files := self._files()):
            return None
        rows = pl.scan_parquet(files, glob=False)
        found = (rows if keys is None else rows.filter(among("key", keys))).collect().unique("key")
        return found if found.height else None

    def put(self, rows: pl.DataFrame) -> None:
        if rows.height:
            with written_whole(unnamed := self.folder / f"{uuid.uuid4().hex}.partial") as partial:
                rows.write_parquet(partial, compression="lz4", row_group_size=ROW_GROUP_ROWS)
            _name(unnamed)

    def through(self, texts: pl.Series, compute: Callable[[list[str]], pl.Series]) -> pl.Series:
        """The value of each text, computing and keeping only those that are not known."""
        wanted = texts.to_frame("text").with_columns(key=digest("text"))
        known = self.get(wanted["key"])
        missing = (wanted if known is None else wanted.join(known, on="key", how="anti")).unique("key")
        if known is None or missing.height:
            new = missing.select("key", value=compute(missing["text"].to_list()))
            self.put(new)
            known = new if known is None else pl.concat([known, new])
        return wanted.join(known, on="key", how="left", maintain_order="left")["value"]

    def retain(self, keep: pl.Expr) -> None:
        """Erase every other entry."""
        for file in self._files():
            rows = pl.scan_parquet(file, glob=False)
            if not rows.select(keep.all()).collect().item():
                self.put(rows.filter(keep).collect())
                file.unlink()

    def merge_small_files(self) -> None:
        for file in self._files():
            if "-" not in file.stem:  # release 0.1.0 wrote it
                _name(file)
        small = [file for file in self._files() if file.stat().st_size < SMALL_FILE_BYTES]
        if len(small) >= MAX_SMALL_FILES:
            self.put(pl.read_parquet(small, glob=False))
            for file in small:
                file.unlink()

    def _files(self) -> list[Path]:
        for file in self.folder.glob("*.parquet"):
            if cache_problem(file):
                file.unlink(missing_ok=True)
        return sorted(self.folder.glob("*.parquet"))


def cache_problem(file: Path) -> str | None:
    """What is wrong with a file of a cache, if anything."""
    if expected := file.stem.partition("-")[2]:
        return problem_with(file, expected)
    return None if decodes(file) else "is damaged"


def _name(file: Path) -> None:
    file.replace(file.with_name(f"{file.stem}-{checksum(file)}.parquet"))


def caches(root: Path, *kinds: str) -> list[Cache]:
    """A store's caches of these kinds, whatever model they were made with."""
    return [Cache(root, folder.name) for kind in kinds for folder in root.glob(f"cache/{kind}-*")]


@contextmanager
def leaving_no_trace(root: Path) -> Iterator[None]:
    """For a dry run: caches stand outside the transaction, and would keep vectors of text that was never stored."""
    before = {*root.glob("cache"), *root.glob("cache/**/*")}
    try:
        yield
    finally:
        for path in sorted({*root.glob("cache"), *root.glob("cache/**/*")} - before, reverse=True):
            path.rmdir() if path.is_dir() else path.unlink()
