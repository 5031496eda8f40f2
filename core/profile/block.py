"""memsift's marked block in someone else's file. Every byte outside it stays as it is."""

import codecs
import os
import re
import shutil
from pathlib import Path

from memsift.errors import MemsiftError
from memsift.store.manifest import written_whole

# A marker stands on a line of its own. One in a fenced example is only shown.
_FENCE_OR_MARKER = re.compile(
    rb"^(?P<fence>```+|~~~+)[^\n`]*\n(?s:.*?)^(?P=fence)"
    rb"|(?:^|(?<=\A\xef\xbb\xbf))[ \t]*<!--[ \t]*memsift:(?P<end>begin|end)(?P<key>[^\n>]*?)-->(?=[ \t]*\r?$)",
    re.MULTILINE,
)


def block_key(path: Path) -> str | None:
    """What the file's opening marker says of the profile in it, or None if the file has no block."""
    markers = _markers(path, _content(path))
    return markers[0]["key"].strip().decode(errors="replace") if markers else None


def write_block(path: Path, key: str, text: str) -> bool:
    """Replace the block, or else add one at the end, in one rename. It returns whether the file changed."""
    content = _content(path)
    newline = b"\r\n" if b"\r\n" in content else b"\n"
    lines = (f"<!-- memsift:begin {key} -->", *text.splitlines(), "<!-- memsift:end -->")
    block = newline.join(line.encode() for line in lines)
    if markers := _markers(path, content):
        updated = content[: markers[0].start()] + block + content[markers[1].end() :]
    else:
        gap = newline * (1 if content.endswith(b"\n") else 2) if content else b""
        updated = content + gap + block + newline
    if updated == content:
        return False
    real = path.resolve()  # CLAUDE.md is often a link to AGENTS.md, and stays one
    if not real.parent.is_dir():
        raise MemsiftError(f"Cannot write {path}: its folder does not exist.")
    if not all(os.access(each, os.W_OK) for each in (real, real.parent) if each.exists()):
        raise MemsiftError(f"Cannot write {path}: it or its folder is read-only.")
    with written_whole(real) as partial:
        partial.touch()
        if real.exists():
            shutil.copymode(real, partial)
        partial.write_bytes(updated)
    return True


def _content(path: Path) -> bytes:
    if not path.exists():
        return b""
    if not path.is_file():
        raise MemsiftError(f"{path} is not a file. Give one such as AGENTS.md.")
    content = path.read_bytes()
    if b"\0" in content or content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        raise MemsiftError(f"{path} is not UTF-8 text, so it was left alone. Save it as UTF-8.")
    return content


def _markers(path: Path, content: bytes) -> list[re.Match[bytes]]:
    markers = [match for match in _FENCE_OR_MARKER.finditer(content) if match["end"]]
    if [marker["end"] for marker in markers] not in ([], [b"begin", b"end"]):
        raise MemsiftError(
            f"{path} was left alone: it must have one memsift:begin line and then one memsift:end line, or neither."
        )
    return markers
