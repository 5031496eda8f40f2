"""Internal: finds chat exports, recognises them by content, and streams their messages as frames."""

from memsift.readers.log import ReadLog, Skip
from memsift.readers.options import ReadOptions
from memsift.readers.sources import Source, discover
from memsift.readers.walk import read

__all__ = ["ReadLog", "ReadOptions", "Skip", "Source", "discover", "read"]
