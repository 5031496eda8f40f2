"""An evaluation against an earlier one of the same questions: a paired test, and what is newly missed."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import BaseModel

from memsift.errors import MemsiftError
from memsift.reports.evaluation.gates import Check
from memsift.reports.runs import changed_settings

DRAWS = 100_000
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


class Baseline(BaseModel):
    """What a comparison needs of the output of `eval --json`."""

    questions_digest: str
    k: dict[str, int]
    min_score: float | None
    stored_share: float
    settings: dict[str, Any]
    per_question: list[_Asked]

    def require_comparable(self, digest: str, depths: dict[str, int], min_score: float | None) -> None:
        """Refuse a comparison in which more than the store and its settings differ."""
        again = "Make the baseline again with `memsift eval --json`"
        if digest != self.questions_digest:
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
            f"{path} is not a baseline. Make one with `memsift eval --questions FILE --json > baseline.json`."
        ) from None


def compare(baseline: Baseline, result: dict[str, Any]) -> dict[str, Any]:
    """Recall at each shared mode's k, then and now, with the numbers of the questions that lost or gained evidence.

    Each miss in `result` that the baseline had found is marked as `new`.
    """
    earlier, modes = {asked.key: asked.ranks for asked in baseline.per_question}, {}
    for mode, k in result["k"].items():
        if mode not in baseline.k:
            continue
        pairs = {
            asked["number"]: (_found(earlier[asked["key"]][mode], k), _found(asked["ranks"][mode], k))
            for asked in result["per_question"]
        }
        for asked in result["per_question"]:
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
        "stored_share": baseline.stored_share,
        "changed_settings": changed_settings(baseline.settings, result["settings"]),
    }


def regressions(comparison: dict[str, Any]) -> list[Check]:
    """For each mode, a check that fails if recall fell by more than chance explains."""
    checks = []
    for mode, test in comparison["modes"].items():
        name, significant = f"{mode} {test['metric']}", test["p_value"] < SIGNIFICANT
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


def _found(ranks: Sequence[int | None], k: int) -> np.ndarray:
    return np.array([rank is not None and rank <= k for rank in ranks])
