"""Everything that the report shows, gathered in one place. Without text, none is read, so none can leak."""

from dataclasses import dataclass
from typing import Any

import polars as pl

from memsift.reports.figures import Row, figures_of
from memsift.reports.runs import Run, kept_changes, main_recall, read_runs
from memsift.store.snapshot import Snapshot

RUNS_SHOWN = 365
EXAMPLES = 4
CHANGES_SHOWN = 8  # of each kind
EXAMPLE_CHARS = 240
SCORE_BINS = 20


@dataclass(frozen=True)
class Contents:
    """A store's figures and history. The lists are the rows of sql/report_NAME.sql."""

    commit_id: str
    settings: dict[str, Any]
    totals: Row
    funnel: Row
    reasons: list[Row]
    scores: list[Row]
    types: list[Row]
    formats: list[Row]
    skips: list[Row]
    examples: list[Row]
    changed: list[Row]  # the first few memories that the last run changed in each way, with how many there are
    runs: list[Run]
    evaluations: list[Run]  # the runs that had questions

    @property
    def last_run(self) -> Run | None:
        return self.runs[-1] if self.runs else None

    @property
    def earlier_run(self) -> Run | None:
        """The run to compare the store with: the one before, unless the store has changed since the last."""
        earlier = self.runs[:-1] if self.runs and self.is_current(self.runs[-1]) else self.runs
        return earlier[-1] if earlier else None

    @property
    def evaluated(self) -> Run | None:
        return self.evaluations[-1] if self.evaluations else None

    @property
    def comparable_evaluations(self) -> list[Run]:
        """The latest evaluation, after those that asked the same questions in the same way."""

        def asked(run: Run) -> object:
            evaluation = run["evaluation"]
            return evaluation["questions_digest"], evaluation["min_score"], main_recall(evaluation).name

        return [run for run in self.evaluations if asked(run) == asked(self.evaluations[-1])]

    def is_current(self, run: Run) -> bool:
        return bool(run["commit_id"] == self.commit_id)


def gather(store: Snapshot, *, text: bool, evaluated: Run | None = None) -> Contents:
    """Query the store. `evaluated` is an evaluation made just now, in the shape of a run's record."""
    runs = read_runs(store.root, last=RUNS_SHOWN)
    # Most stores have no skips, and standing in for a table with no files costs more than all the queries.
    skips = ["skips"] if store.files("skips") else []
    with figures_of(store, "messages", "decisions", "memories", "sources", *skips) as figures:
        return Contents(
            commit_id=store.manifest.commit_id,
            settings=store.manifest.settings,
            totals=figures("totals")[0],
            funnel=figures("funnel")[0],
            reasons=figures("reasons"),
            scores=figures("scores", bins=SCORE_BINS),
            types=figures("types"),
            formats=figures("formats"),
            skips=figures("skips", text=text) if skips else [],
            examples=figures("examples", count=EXAMPLES, chars=EXAMPLE_CHARS) if text else [],
            changed=_changed(store, runs[-1]) if text and runs else [],
            runs=runs if text else [run | {"inputs": []} for run in runs],  # a chat's file is often named after someone
            evaluations=[run for run in (*runs, evaluated) if run and run["evaluation"]],
        )


def _changed(store: Snapshot, run: Run) -> list[Row]:
    if (rows := kept_changes(store, run["run_id"], had_any=False)) is None:
        return []
    text = pl.col("text")
    short = pl.when(text.str.len_chars() > EXAMPLE_CHARS).then(text.str.head(EXAMPLE_CHARS) + "…").otherwise(text)
    counted = rows.with_columns(text=short, total=pl.len().over("change"))
    return counted.group_by("change", maintain_order=True).head(CHANGES_SHOWN).to_dicts()
