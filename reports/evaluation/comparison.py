"""An evaluation against an earlier one, on what the two have in common: paired tests, and what is newly missed."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import BaseModel

from memsift.errors import MemsiftError
from memsift.reports.evaluation.gates import Check
from memsift.reports.evaluation.lasting import FIGURES, TALLIES, figures
from memsift.reports.runs import changed_settings

DRAWS = 100_000
SWAPS = 2000
SIGNIFICANT = 0.05


@dataclass(frozen=True)
class Paired:
    """How one system's scores differ from another's on the same questions."""

    before: float
    now: float
    change: float
    interval: tuple[float, float]  # of the change: 95%, by the bootstrap
    p_value: float  # two-sided, by Fisher's randomisation test
    better: int
    worse: int


def paired(before: Sequence[float], now: Sequence[float]) -> Paired:
    """Compare the scores of each question. It is seeded, so the same scores give the same verdict."""
    changes = np.round(np.subtract(now, before), 9)
    # Few changes are distinct, so drawing how often each occurs is far cheaper than drawing questions.
    values, counts = np.unique(changes, return_counts=True)
    rng, size = np.random.default_rng(0), len(changes)
    flipped = (2 * rng.binomial(counts, 0.5, (DRAWS, len(counts))) - counts) @ values
    resampled = rng.multinomial(size, counts / size, DRAWS) @ values / size
    low, high = np.quantile(resampled, (0.025, 0.975)).round(4).tolist()
    return Paired(
        before=round(float(np.mean(before)), 6),
        now=round(float(np.mean(now)), 6),
        change=round(float(changes.mean()), 6),
        interval=(low, high),
        p_value=float((np.sum(np.abs(flipped) >= abs(changes.sum()) - 1e-6) + 1) / (DRAWS + 1)),
        better=int(np.sum(changes > 0)),
        worse=int(np.sum(changes < 0)),
    )


class _Asked(BaseModel):
    key: str
    ranks: dict[str, list[int | None]]


class _Message(BaseModel):
    message: str
    labels: str
    tallies: tuple[int, int, int, int, int]


class _Lasting(BaseModel):
    source: str
    per_message: list[_Message]


class Baseline(BaseModel):
    """What a comparison needs of the output of `eval --json`."""

    stored_share: float
    settings: dict[str, Any]
    k: dict[str, int] = {}
    min_score: float | None = None
    per_question: list[_Asked] = []
    lasting_details: _Lasting | None = None

    def require_comparable(self, keys: Sequence[str], depths: dict[str, int], min_score: float | None) -> None:
        """Refuse a comparison of recall in which more differs than the store, its settings and some questions."""
        again = "Make the baseline again with `memsift eval --json`"
        if {asked.key for asked in self.per_question}.isdisjoint(keys):
            raise MemsiftError(f"The baseline was measured on other questions or evidence. {again} on these.")
        if not self.k.keys() & depths.keys():
            raise MemsiftError(f"The baseline has only the mode {' and '.join(self.k)}. {again} and the same --mode.")
        if any(self.k.get(mode, k) != k for mode, k in depths.items()) or min_score != self.min_score:
            depth = ", ".join(f"{mode} k={k}" for mode, k in self.k.items())
            minimum = "no --min-score" if self.min_score is None else f"--min-score {self.min_score:g}"
            raise MemsiftError(f"The baseline was measured with {depth} and {minimum}. {again}, or ask in that way.")


def read_baseline(path: Path) -> Baseline:
    """A file that `eval --json` printed."""
    try:
        return Baseline.model_validate(json.loads(path.read_bytes()))
    except OSError as error:
        raise MemsiftError(f"Cannot read {path}: {error.strerror}. Check --baseline.") from None
    except ValueError:
        raise MemsiftError(
            f"{path} is not a baseline. Make one with `memsift eval --json > baseline.json` and the same flags."
        ) from None


def compare(baseline: Baseline, result: dict[str, Any]) -> dict[str, Any]:
    """Recall at each shared mode's k, then and now, with the numbers of the questions that lost or gained evidence.

    Only questions that both have count. Each miss in `result` that the baseline had found is marked as `new`.
    """
    earlier, modes = {asked.key: asked.ranks for asked in baseline.per_question}, {}
    asked_now = result.get("per_question", [])
    common = [asked for asked in asked_now if asked["key"] in earlier]
    for mode, k in result.get("k", {}).items():
        if mode not in baseline.k:
            continue
        pairs = {
            asked["number"]: (_found(earlier[asked["key"]][mode], k), _found(asked["ranks"][mode], k))
            for asked in common
        }
        for asked in common:
            had, has = pairs[asked["number"]]
            # A mode's misses are in the order of its ranks.
            for miss, new in zip((miss for miss in asked["misses"] if miss["mode"] == mode), had[~has], strict=True):
                miss["new"] = bool(new)
        before, now = ([float(pair[side].mean()) for pair in pairs.values()] for side in (0, 1))
        modes[mode] = {
            "metric": f"recall@{k}",
            **asdict(paired(before, now)),
            "newly_missed": [number for number, (had, has) in pairs.items() if (had & ~has).any()],
            "newly_found": [number for number, (had, has) in pairs.items() if (has & ~had).any()],
        }
    return {
        "modes": modes,
        "questions": {
            "common": len(common),
            "added": len(asked_now) - len(common),
            "removed": len(earlier) - len(common),
        },
        "lasting": _compare_lasting(baseline.lasting_details, result.get("lasting_details")),
        "stored_share": baseline.stored_share,
        "changed_settings": changed_settings(baseline.settings, result["settings"]),
    }


def tests(comparison: dict[str, Any]) -> dict[str, dict[str, Any]]:
    """The test of each figure that was compared, by its name."""
    lasting = comparison["lasting"]["figures"] if comparison["lasting"] else {}
    recall = {f"{mode} {test['metric']}": test for mode, test in comparison["modes"].items()}
    return recall | {f"lasting_{name}": test for name, test in lasting.items()}


def regressions(comparison: dict[str, Any]) -> list[Check]:
    """For each figure, a check that fails if it fell by more than chance explains."""
    checks = []
    for name, test in tests(comparison).items():
        significant = test["p_value"] < SIGNIFICANT
        moved = f"from the baseline's {test['before']:.4f} to {test['now']:.4f}"
        if test["change"]:
            verdict = f"{'beyond' if significant else 'within'} chance ({p_text(test['p_value'])})"
            detail = f"{name} {'fell' if test['change'] < 0 else 'rose'} {moved}, which is {verdict}"
        else:
            detail = f"{name} is {test['now']:.4f}, as in the baseline"
        checks.append(Check(f"{name} against the baseline", not (significant and test["change"] < 0), detail))
    return checks


def p_text(p_value: float) -> str:
    """A p-value with no more digits than the draws can tell."""
    return "p < 0.001" if p_value < 0.001 else f"p = {p_value:.3f}"


def _compare_lasting(earlier: _Lasting | None, now: dict[str, Any] | None) -> dict[str, Any] | None:
    """The same two tests over messages, leaving out those whose labels are not the same in both."""
    if now is None or earlier is None or earlier.source != now["source"]:
        return None
    sides = [{row.message: row for row in rows} for rows in (earlier.per_message, _Lasting(**now).per_message)]
    unlabelled = _Message(message="", labels="", tallies=(0, 0, 0, 0, 0))
    pairs = [[side.get(message, unlabelled) for side in sides] for message in sorted({*sides[0], *sides[1]})]
    common = np.array([(was.tallies, has.tallies) for was, has in pairs if was.labels == has.labels])
    if not len(common) or not (facts := int(common[:, 0, TALLIES.index("facts")].sum())):
        return None
    # As in `paired`, how often each distinct pair of tallies occurs is drawn, and not the messages.
    distinct, counts = np.unique(common, axis=0, return_counts=True)
    (was, has), rng = distinct.swapaxes(0, 1), np.random.default_rng(0)
    swapped = rng.binomial(counts, 0.5, (SWAPS, len(counts))) @ (has - was)
    resampled = rng.multinomial(len(common), counts / len(common), SWAPS)
    before, after = figures(counts @ was), figures(counts @ has)
    by_chance = figures(counts @ was + swapped), figures(counts @ has - swapped)
    drawn, found = (figures(resampled @ was), figures(resampled @ has)), {}
    for name in FIGURES:
        change = float(after[name] - before[name])
        as_large = np.sum(np.abs(by_chance[1][name] - by_chance[0][name]) >= abs(change) - 1e-9)
        found[name] = {
            "before": round(float(before[name]), 6),
            "now": round(float(after[name]), 6),
            "change": round(change, 6),
            "interval": np.quantile(drawn[1][name] - drawn[0][name], (0.025, 0.975)).round(4).tolist(),
            "p_value": float((as_large + 1) / (SWAPS + 1)),
        }
    return {"figures": found, "facts": facts, "relabelled": len(pairs) - len(common)}


def _found(ranks: Sequence[int | None], k: int) -> np.ndarray:
    return np.array([rank is not None and rank <= k for rank in ranks])
