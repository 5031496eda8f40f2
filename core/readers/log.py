"""The record of what was read and what was left out."""

from collections import Counter
from dataclasses import dataclass

# Faults of one cause in one file are listed one by one up to this many; the last entry counts the rest.
_LISTED_FAULTS = 20
# The cause of an entry that leaves nothing out, but says how a file was understood.
ASSUMED = "assumed"


class UnreadableError(Exception):
    """A file or a record cannot be read. `detail` says why and what to do, and holds no chat text."""

    def __init__(self, cause: str, detail: str) -> None:
        super().__init__(detail)
        self.cause, self.detail = cause, detail


@dataclass(frozen=True)
class Skip:
    """Input that was left out: on purpose when `expected`, else because of a fault."""

    file: str
    position: str  # of the first, when `count` is more than one; empty for a whole file
    cause: str
    detail: str
    count: int
    expected: bool


class ReadLog:
    """Collects skips in bounded memory, and the format of each source."""

    def __init__(self) -> None:
        self.formats: dict[str, str] = {}
        self._listed: dict[tuple[str, str, bool], list[tuple[str, str]]] = {}
        self._counts: Counter[tuple[str, str, bool]] = Counter()

    def add(self, file: str, position: str, cause: str, detail: str, *, expected: bool, count: int = 1) -> None:
        """Record a skip. Deliberate ones are only counted, by file and cause."""
        key = (file, cause, expected)
        listed = self._listed.setdefault(key, [])
        if len(listed) < (1 if expected else _LISTED_FAULTS):
            listed.append((position, detail))
        self._counts[key] += count

    def recognise(self, source: str, format_name: str) -> None:
        """Note a format that the source holds; an archive may hold several."""
        known = self.formats[source].split(", ") if source in self.formats else []
        self.formats[source] = ", ".join(sorted({*known, format_name}))

    @property
    def skips(self) -> list[Skip]:
        """Every skip so far, grouped by file and cause."""
        skips = []
        for key, listed in self._listed.items():
            file, cause, expected = key
            counts = [1] * (len(listed) - 1) + [self._counts[key] - len(listed) + 1]
            skips += [Skip(file, at, cause, why, n, expected) for (at, why), n in zip(listed, counts, strict=True)]
        return skips
