"""Choosing `gate.min_worth` from labels, and checking that the choice would hold on other messages."""

from typing import Any

import numpy as np

from memsift.reports.evaluation.lasting import Lasting, figures, reaches, tallies, thresholds
from memsift.transforms.guards.decision import GateOptions

DRAWS = 400
ENOUGH_FACTS = 30


def choose_min_worth(lasting: Lasting, gate: GateOptions) -> dict[str, Any]:
    """The curve, and the threshold with the best F1 unless the one in force does as well on unseen messages.

    The best of many thresholds flatters itself. So it is chosen again on each bootstrap sample, and its `gain` over
    the one in force is measured on the messages that the sample left out.
    """
    # Nearest first, so that a tie moves the threshold least.
    tried = sorted(thresholds(gate), key=lambda value: abs(value - gate.min_worth))
    counted = np.stack([tallies(lasting.cases, reaches(value))[1] for value in tried], axis=1)
    rng, size = np.random.default_rng(0), len(counted)

    def f1(times: np.ndarray) -> np.ndarray:
        return figures(np.tensordot(times, counted, 1))["f1"].round(9)

    def unseen_gain() -> float:
        times = np.bincount(rng.integers(size, size=size), minlength=size)
        left_out = f1(times == 0)
        return float(left_out[f1(times).argmax()] - left_out[0])

    gains = np.array([unseen_gain() for _ in range(DRAWS)])
    best = tried[f1(np.ones(size)).argmax()]
    low, high = np.quantile(gains, (0.025, 0.975)).round(4).tolist()
    facts = int(lasting.cases["is_fact"].sum())
    return {
        "source": lasting.source,
        "facts": facts,
        "curve": lasting.curve(gate),
        "chosen": {"gate.min_worth": best} if best != gate.min_worth and gains.mean() > 0 else {},
        "gain": round(float(gains.mean()), 4),
        "gain_interval": [low, high],
        "verdict": "too_few" if facts < ENOUGH_FACTS else "confirmed" if low > 0 else "uncertain",
    }
