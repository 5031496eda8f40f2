"""Everything that the report shows, gathered in one place. Without text, none is read, so none can leak."""

from dataclasses import dataclass, field
from typing import Any

import polars as pl

from memsift.reports.evaluation.labels import with_verdicts
from memsift.reports.figures import Row, figures_of
from memsift.reports.results import measure_lasting
from memsift.reports.runs import Run, kept_changes, main_recall, read_runs
from memsift.settings import Settings, as_built
from memsift.store.snapshot import Snapshot

RUNS_SHOWN = 365
EXAMPLES = 4
CHANGES_SHOWN = 8  # of each kind
PEOPLE_SHOWN, MEMORIES_EACH, SUPERSEDED_SHOWN = 6, 5, 10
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
    tiers: list[Row] = field(default_factory=list)
    people: list[Row] = field(default_factory=list)
    superseded: list[Row] = field(default_factory=list)
    lasting: Run | None = None  # the latest lasting figures, with the time and state that they are of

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
    changes = ["changes"] if text and store.count("memories", pl.col("status") == "superseded") else []
    with figures_of(store, "messages", "decisions", "memories", "sources", *skips, *changes) as figures:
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
            tiers=figures("tiers"),
            people=figures("people", people=PEOPLE_SHOWN, count=MEMORIES_EACH, chars=EXAMPLE_CHARS) if text else [],
            superseded=figures("superseded", count=SUPERSEDED_SHOWN, chars=EXAMPLE_CHARS) if changes else [],
            lasting=_lasting(store, [*runs, *filter(None, [evaluated])]),
        )


def _lasting(store: Snapshot, runs: list[Run]) -> Run | None:
    """The figures of a file for this state, or else those of the store's verdicts, or else the last that there were."""
    measured = [
        run["lasting"] | {name: run[name] for name in ("time", "commit_id")} for run in runs if run.get("lasting")
    ]
    now = {"commit_id": store.manifest.commit_id}
    if not measured or measured[-1]["commit_id"] != now["commit_id"]:
        built = as_built(store.manifest.settings, Settings())
        if found := measure_lasting(store, built, None, with_verdicts(store, None)):
            return found.summary(built.gate) | now
    return measured[-1] if measured else None


def _changed(store: Snapshot, run: Run) -> list[Row]:
    if (rows := kept_changes(store, run["run_id"], had_any=False)) is None:
        return []
    text = pl.col("text")
    short = pl.when(text.str.len_chars() > EXAMPLE_CHARS).then(text.str.head(EXAMPLE_CHARS) + "…").otherwise(text)
    counted = rows.with_columns(text=short, total=pl.len().over("change"))
    return counted.group_by("change", maintain_order=True).head(CHANGES_SHOWN).to_dicts()
