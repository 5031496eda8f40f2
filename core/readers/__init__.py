"""Internal: finds chat exports, recognises them by content, and streams their messages as frames."""

from memsift.readers.log import ASSUMED, ReadLog, Skip
from memsift.readers.options import ReadOptions
from memsift.readers.sources import Source, discover
from memsift.readers.walk import read

__all__ = ["ASSUMED", "ReadLog", "ReadOptions", "Skip", "Source", "discover", "read"]
