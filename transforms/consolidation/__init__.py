"""Turn accepted drafts into memories: who each is about, which repeat one another, and which still hold."""

from memsift.transforms.consolidation.changes import Models
from memsift.transforms.consolidation.memories import Consolidated, consolidate
from memsift.transforms.consolidation.options import ConsolidationOptions

__all__ = ["Consolidated", "ConsolidationOptions", "Models", "consolidate"]
