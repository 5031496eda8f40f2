"""Limits on an evaluation's figures, for CI and nightly runs."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from memsift.errors import SettingsError

METRICS = ("recall", "hit_rate", "precision", "mrr", "ndcg")
STORED_SHARE = "stored_share"
LASTING = ("lasting_precision", "lasting_found", "lasting_f1", "lasting_kept")
_NUMBER = r"(?P<limit>\d+\.?\d*|\.\d+)"
_UNDER = re.compile(
    rf"(?:(?P<mode>cheap|heavy|auto)[.:/])?(?P<metric>(?:{'|'.join(METRICS)})@[1-9]\d{{0,2}})={_NUMBER}"
)
_LASTING = re.compile(rf"(?P<metric>{'|'.join(LASTING)})={_NUMBER}")
_OVER = re.compile(rf"(?:{STORED_SHARE}=)?{_NUMBER}")


@dataclass(frozen=True)
class Check:
    """One pass or failure, with a line that says what was measured."""

    name: str
    passed: bool
    detail: str


@dataclass(frozen=True)
class Gate:
    """A minimum for one mode's metric or for a lasting figure, or a maximum for the stored share."""

    metric: str
    limit: float
    mode: str | None = None

    @property
    def cutoff(self) -> int | None:
        return int(self.metric.partition("@")[2]) if self.mode else None

    def check(self, summary: dict[str, Any]) -> Check:
        name = f"{self.mode} {self.metric}" if self.mode else self.metric
        if self.metric in LASTING:
            value = summary.get("lasting", {}).get(self.metric.removeprefix("lasting_"))
        else:
            value = (summary["metrics"].get(self.mode, {}) if self.mode else summary).get(self.metric)
        if value is None:
            return Check(name, False, f"{name} was not measured")
        if self.metric != STORED_SHARE:
            passed, bound, breach = value >= self.limit, "minimum", "under"
        else:
            passed, bound, breach = value <= self.limit, "maximum", "over"
        relation = "which meets" if passed else breach
        return Check(name, passed, f"{name} is {value:.4f}, {relation} the {bound} of {self.limit:g}")


def parse_gates(fail_under: Iterable[str], fail_over: Iterable[str]) -> list[Gate]:
    """The gates of `--fail-under [MODE:]METRIC@K=X` or `lasting_FIGURE=X`, and `--fail-over stored_share=X`."""
    gates = []
    for text in fail_under:
        found = _UNDER.fullmatch(_plain(text)) or _LASTING.fullmatch(_plain(text))
        if not found or float(found["limit"]) > 1:
            raise SettingsError(
                f"--fail-under {text}: write [MODE:]METRIC@K=X with X from 0 to 1, such as recall@3=0.8 or "
                f"heavy:ndcg@10=0.7. The metrics are {', '.join(METRICS)}. "
                f"These take no mode or K: {', '.join(LASTING)}."
            )
        mode = None if found["metric"] in LASTING else found["mode"] or "cheap"
        gates.append(Gate(found["metric"], float(found["limit"]), mode))
    for text in fail_over:
        found = _OVER.fullmatch(_plain(text))
        # A share can pass 1, since a memory names its speaker. Beyond 2 it is a percentage, which could never fail.
        if not found or float(found["limit"]) > 2:
            raise SettingsError(f"--fail-over {text}: write a share of the typed text, such as stored_share=0.6.")
        gates.append(Gate(STORED_SHARE, float(found["limit"])))
    return gates


def failed_gates(summary: dict[str, Any], gates: Iterable[Gate]) -> list[str]:
    """A line for each gate that the summary of an evaluation fails."""
    return [check.detail for gate in gates if not (check := gate.check(summary)).passed]


def _plain(text: str) -> str:
    return "".join(
        text.lower().replace("-share", "_share").replace("-rate", "_rate").replace("lasting-", "lasting_").split()
    )
