"""Internal: packaged word lists, labelled examples, scorer weights and demo exports."""

import hashlib
from functools import cache
from pathlib import Path

ROOT = Path(__file__).parent


@cache
def words(name: str) -> tuple[str, ...]:
    """The entries of `words/NAME.txt`: separated by commas or line ends, with `#` starting a comment line."""
    lines = (ROOT / "words" / f"{name}.txt").read_text(encoding="utf-8").splitlines()
    entries = (entry.strip() for line in lines if not line.startswith("#") for entry in line.split(","))
    return tuple(dict.fromkeys(filter(None, entries)))


@cache
def content_digest(*patterns: str) -> str:
    """A digest of the packaged files that match, so that what was derived from them is redone when one changes."""
    files = sorted(file for pattern in patterns for file in ROOT.glob(pattern))
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()[:24]
