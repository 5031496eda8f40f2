"""How the outcomes of sentences have moved since an earlier run. It needs no labels and no questions."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any

from memsift.reports.figures import figures_of
from memsift.reports.runs import changed_settings, read_runs
from memsift.store.snapshot import Snapshot

NOTABLE_SENTENCES = 100  # fewer than this say little
NOTABLE_SHARE = 0.15


@dataclass(frozen=True)
class Shift:
    """One reason's share of the sentences, then and now."""

    reason: str
    before: float
    now: float
    notable: bool


def shifts(before: Mapping[str, int], now: Mapping[str, int], *, only_new: bool) -> list[Shift]:
    """Compare two counts of sentences by reason, largest move first.

    `only_new` compares the added sentences alone with the old: in a store of years, one odd night would not move the
    total.
    """
    old = sum(before.values())
    new = sum(now.values()) - only_new * old
    if min(old, new) <= 0:
        return []
    found = []
    for reason in sorted({*before, *now}):
        had = before.get(reason, 0)
        was, share = had / old, min(max(now.get(reason, 0) - only_new * had, 0) / new, 1)
        notable = min(old, new) >= NOTABLE_SENTENCES and abs(share - was) > NOTABLE_SHARE
        found.append(Shift(reason, round(was, 4), round(share, 4), notable))
    return sorted(found, key=lambda shift: -abs(shift.now - shift.before))


def outcomes(store: Snapshot) -> dict[str, int]:
    """Sentences by reason, commonest first."""
    with figures_of(store, "decisions") as figures:
        return {row["reason"]: row["sentences"] for row in figures("reasons")}


def drift(store: Snapshot, now: Mapping[str, int]) -> dict[str, Any] | None:
    """The shifts since the last run whose outcomes were not those of `now`, if there was one."""
    earlier = [run for run in read_runs(store.root) if run["reasons"] and run["reasons"] != now]
    if not earlier:
        return None
    run = earlier[-1]
    added = sum(now.values()) - sum(run["reasons"].values())
    changes = changed_settings(run["settings"], store.manifest.settings)
    only_new = added > 0 and not changes
    return {
        "since": run["time"],
        "changed_settings": changes,
        "new_sentences": added if only_new else None,
        "shifts": [asdict(shift) for shift in shifts(run["reasons"], now, only_new=only_new)],
    }
