"""Internal: packaged word lists, labelled examples, scorer weights and demo exports."""

from functools import cache
from pathlib import Path

ROOT = Path(__file__).parent


@cache
def words(name: str) -> tuple[str, ...]:
    """The entries of `words/NAME.txt`: separated by commas or line ends, with `#` starting a comment line."""
    lines = (ROOT / "words" / f"{name}.txt").read_text(encoding="utf-8").splitlines()
    entries = (entry.strip() for line in lines if not line.startswith("#") for entry in line.split(","))
    return tuple(dict.fromkeys(filter(None, entries)))
