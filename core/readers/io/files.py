"""Files on disk and inside archives, behind one type. Nothing is ever unpacked to disk."""

import gzip
import io
import json
import re
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path, PurePath, PurePosixPath
from typing import IO, Any, TextIO

import zstandard

from memsift.readers import layout
from memsift.readers.log import UnreadableError
from memsift.readers.options import ReadOptions
from memsift.readers.sources import Source

MB = 1 << 20
ZIP, GZIP, ZSTD, PARQUET = b"PK\x03\x04", b"\x1f\x8b", b"\x28\xb5\x2f\xfd", b"PAR1"
# What a damaged, cut or unsupported archive raises.
DAMAGE = (OSError, EOFError, NotImplementedError, zipfile.BadZipFile, zlib.error, zstandard.ZstdError)
UNDECODED = re.compile("[\udc80-\udcff]")  # what `as_text` makes of a byte that it cannot decode

# Seeking back in a compressed stream unpacks it again from its start, so a small one is held in memory.
_HELD_BYTES = 64 * MB
_ENCRYPTED, _UTF8_NAME = 0x1, 0x800

Opener = Callable[[], AbstractContextManager[Any]]


class Budget:
    """How many more bytes one source may unpack to."""

    def __init__(self, size: int, options: ReadOptions) -> None:
        self.left = max(options.free_expansion_mb * MB, options.max_expansion * size)

    def check(self, size: int) -> None:
        """Refuse `size` more bytes if they do not fit."""
        if size > self.left:
            raise UnreadableError(
                "archive_too_large", "unpacks to more than input.max_expansion allows; unpack it, or raise that"
            )


class _Metered(io.RawIOBase):
    def __init__(self, stream: IO[bytes], budget: Budget) -> None:
        self._stream, self._budget = stream, budget

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = self._stream.read(len(buffer))
        self._budget.check(len(data))
        self._budget.left -= len(data)
        buffer[: len(data)] = data
        return len(data)


@dataclass(frozen=True)
class File:
    """Bytes that can be read any number of times, and the way to the files around them."""

    name: str  # for messages; an archive's entry follows the archive's name
    path: PurePath  # on disk, or inside its archive
    opener: Opener
    find: Callable[[PurePath], "File | None"]  # another path on the same disk or in the same archive
    below: Callable[[PurePath], Iterable[PurePath]]  # the paths at any depth of a folder there
    budget: Budget
    version: str  # the same only for the same bytes
    depth: int = 0  # layers of archive around it

    @contextmanager
    def open(self) -> Iterator[io.BufferedReader]:
        """The bytes as a stream."""
        with self.opener() as stream:
            yield io.BufferedReader(_Metered(stream, self.budget)) if self.depth else stream

    @contextmanager
    def open_seekable(self) -> Iterator[IO[bytes]]:
        """The bytes for a format that keeps its index at the end."""
        if self.depth:
            with self.open() as stream:
                held = stream.read(_HELD_BYTES)
            if len(held) < _HELD_BYTES:
                yield io.BytesIO(held)
                return
            del held
        with self.opener() as stream:
            yield stream

    @contextmanager
    def open_text(self, options: ReadOptions) -> Iterator[TextIO]:
        """The text with LF line ends. A byte that does not decode becomes a lone surrogate."""
        with self.open() as stream:
            yield as_text(stream, options)


def as_text(stream: io.BufferedReader, options: ReadOptions) -> TextIO:
    """Decode a stream that nothing has been read from."""
    return io.TextIOWrapper(stream, options.encoding or json.detect_encoding(stream.peek(4)[:4]), "surrogateescape")


def on_disk(source: Source, options: ReadOptions) -> File:
    """The file that a source stands for."""
    budget = Budget(source.size, options)

    def find(path: PurePath) -> File | None:
        try:
            status = Path(path).stat()
        except OSError:
            return None
        version = f"{path}:{status.st_size}:{status.st_mtime_ns}"
        return File(str(path), path, partial(Path(path).open, "rb"), find, below, budget, version)

    def below(folder: PurePath) -> Iterable[PurePath]:
        return Path(folder).rglob("*")

    return File(source.name, source.path, partial(source.path.open, "rb"), find, below, budget, source.fingerprint)


def decompressed(file: File, magic: bytes) -> File:
    """The content of a gzip or zstd file, under the same name."""

    @contextmanager
    def opener() -> Iterator[Any]:
        with file.opener() as stream:
            if magic.startswith(GZIP):
                yield gzip.GzipFile(fileobj=stream)
            else:
                yield zstandard.ZstdDecompressor().stream_reader(stream, read_across_frames=True)

    return replace(file, opener=opener, depth=file.depth + 1)


def entries(file: File) -> Iterator[File]:
    """The files in a zip, in the order of their names. Each can be opened until the last has been taken."""
    with file.open_seekable() as stream, zipfile.ZipFile(stream) as archive:
        listed = {_entry_path(info): info for info in archive.infolist() if not info.filename.endswith(("/", "\\"))}
        file.budget.check(sum(info.file_size for info in listed.values()))

        def open_entry(info: zipfile.ZipInfo) -> IO[bytes]:
            if info.flag_bits & _ENCRYPTED:
                raise UnreadableError("encrypted", "is protected by a password; unpack the zip first")
            return archive.open(info)

        def find(path: PurePath) -> File | None:
            if (info := listed.get(path)) is None:
                return None
            version = f"{file.version}/{path}:{info.CRC}"
            opener = partial(open_entry, info)
            return File(f"{file.name}/{path}", path, opener, find, below, file.budget, version, file.depth + 1)

        def below(folder: PurePath) -> Iterable[PurePath]:
            return (path for path in listed if path.is_relative_to(folder))

        for path in sorted(listed):
            if not any(map(layout.is_litter, path.parts)) and (entry := find(path)):
                yield entry


def _entry_path(info: zipfile.ZipInfo) -> PurePath:
    name = info.filename
    if not info.flag_bits & _UTF8_NAME:  # Slack and macOS write UTF-8 without saying so
        with suppress(UnicodeError):
            name = name.encode("cp437").decode()
    return PurePosixPath(*(part for part in name.replace("\\", "/").split("/") if part != ".."))
