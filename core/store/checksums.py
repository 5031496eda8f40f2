"""Telling a sound file from a damaged one."""

import json
import zlib
from functools import lru_cache
from pathlib import Path
from typing import Any

import polars as pl

from memsift.errors import MemsiftError

_BLOCK_BYTES = 1 << 20


class DamageError(MemsiftError):
    """A file of the store is missing, or is not what was written."""


def damage(path: Path, problem: str) -> DamageError:
    """The error that names a damaged file."""
    return DamageError(f"{path} {problem}. Run `memsift check` to see all damage, and `--repair` to mend it.")


def checksum(path: Path) -> str:
    """A file's size and CRC-32. It guards against accidents, and is quick enough to take before every use."""
    status = path.stat()
    return _checksum(path, status.st_size, status.st_ctime_ns)


@lru_cache(maxsize=16_384)
def _checksum(path: Path, size: int, changed_at: int) -> str:
    crc = 0
    with path.open("rb") as file:
        while block := file.read(_BLOCK_BYTES):
            crc = zlib.crc32(block, crc)
    return f"{size}-{crc:08x}"


def forget_checksums() -> None:
    """Have every file read again, since a disk that decays does not mark a file as changed."""
    _checksum.cache_clear()


def problem_with(path: Path, expected: str | None, *, read_up_to: float = float("inf")) -> str | None:
    """What is wrong with a file, if anything. One of more than `read_up_to` bytes is judged by its size alone."""
    try:
        size = path.stat().st_size
        if expected is None:
            return None
        if size < (written := int(expected.partition("-")[0])):
            return "is truncated"
        return "is damaged" if size > written or (size <= read_up_to and checksum(path) != expected) else None
    except (FileNotFoundError, NotADirectoryError):
        return "is missing"


def decodes(path: Path) -> bool:
    """Whether a Parquet file can be read whole, which is all that can be known of one that has no checksum."""
    try:
        pl.read_parquet(path, glob=False)
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError):
        return False
    return True


def sealed(content: dict[str, Any]) -> dict[str, Any]:
    """A JSON object with a checksum of itself."""
    return {**content, "checksum": f"{zlib.crc32(json.dumps(content).encode()):08x}"}


def unsealed(text: bytes, *, since: str) -> dict[str, Any]:
    """The object without its checksum, or ValueError. Only those that have the key `since` must carry one."""
    found = json.loads(text)
    if not isinstance(found, dict):
        raise ValueError("not an object")
    content = {key: value for key, value in found.items() if key != "checksum"}
    if ("checksum" in found or since in found) and sealed(content) != found:
        raise ValueError("wrong checksum")
    return content


def seal_page(path: Path) -> None:
    """End an HTML file with a checksum of what comes before."""
    with path.open("r+b") as file:
        file.write(_trailer(file.read()))


def page_is_sound(path: Path) -> bool:
    """Whether an HTML file matches its checksum. Release 0.1.0 wrote none."""
    page, size = path.read_bytes(), len(_trailer(b""))
    return page.rstrip().endswith(b"</html>") or page[-size:] == _trailer(page[:-size])


def _trailer(page: bytes) -> bytes:
    return f"<!-- {zlib.crc32(page):08x} -->\n".encode()
