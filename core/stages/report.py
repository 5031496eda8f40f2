"""The last stage: the run's record and the HTML report."""

from pathlib import Path
from typing import Any

from memsift.reports.html.report import write_report
from memsift.reports.runs import Run, record_run
from memsift.store.snapshot import Snapshot


def report(store: Snapshot, *, no_text: bool, **run: Any) -> tuple[Run, Path]:
    """Record the run, and write the report on the store as readers see it."""
    return record_run(store, **run), write_report(store, no_text=no_text)
