"""The top of the report: the main figures, what changed, and what needs attention. Backticks mark code."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from memsift.reports.contents import Contents
from memsift.reports.runs import Run

RECALL_GAP = 0.02  # a smaller difference is a question or two, and not worth an alarm
DRIFT_SENTENCES = 100  # fewer new sentences than this say little
DRIFT_SHARE = 0.15
NOT_ENGLISH_SHARE = 0.2
MODE = "cheap"


@dataclass(frozen=True)
class Card:
    """One main figure."""

    label: str
    value: str
    change: str
    note: str


@dataclass(frozen=True)
class Alert:
    """Something to look at, and the section that has more."""

    title: str
    advice: str
    section: str


def counted(number: int, noun: str) -> str:
    """Such as "1 memory" and "1,200 memories"."""
    return f"{number:,} {noun if number == 1 else noun[:-1] + 'ies' if noun.endswith('y') else noun + 's'}"


def main_recall(evaluation: dict[str, Any]) -> tuple[str, float]:
    """The name and value of the figure that the report leads with: cheap recall at the largest k."""
    metrics = evaluation["metrics"].get(MODE) or next(iter(evaluation["metrics"].values()))
    name = max((name for name in metrics if name.startswith("recall@")), key=lambda name: int(name.split("@")[1]))
    return name, metrics[name]


def cards(contents: Contents) -> Iterator[Card]:
    """The main figures, with how each has moved."""
    totals, before = contents.totals, contents.earlier_run or {}

    def card(label: str, key: str, style: str, note: str) -> Card:
        value = "–" if totals[key] is None else format(totals[key], style)
        return Card(label, value, _change(totals[key], before.get(key), style), note)

    yield card("Messages", "messages", ",", f"in {counted(totals['conversations'], 'conversation')}")
    yield card("Active memories", "active", ",", f"and {totals['memories'] - totals['active']:,} superseded or expired")
    yield card("Stored share", "stored_share", ".1%", "of the characters that people typed")
    if not contents.evaluated:
        yield Card("Recall", "–", "", "not measured: no questions given")
        return
    evaluation = contents.evaluated["evaluation"]
    name, recall = main_recall(evaluation)
    baseline = evaluation["baseline"].get(name)
    note = counted(evaluation["questions"], "question") if baseline is None else f"{baseline:.3f} if everything is kept"
    yield Card(name.capitalize(), f"{recall:.3f}", _change(recall, _earlier_recall(contents), ".3f"), note)


def changes(contents: Contents) -> Iterator[str]:
    """What the last run did, and what has happened since."""
    if not (run := contents.last_run):
        yield "No run has been recorded. `memsift run` records each one."
        return
    counts = run["counts"]
    if len(contents.runs) == 1:
        yield "This is the first run, so there is nothing to compare with yet."
    if counts.get("files"):
        yield (
            f"Read {counted(counts['files'], 'file')} ({counts.get('unchanged_files', 0):,} unchanged) "
            f"with {counted(counts.get('new_messages', 0), 'new message')}."
        )
    if counts.get("added") or counts.get("removed"):
        yield f"Added {counted(counts.get('added', 0), 'memory')} and removed {counts.get('removed', 0):,}."
    else:
        yield "No memory was added or removed."
    if counts.get("llm_tokens"):
        yield f"The language model used {counted(counts['llm_tokens'], 'token')}."
    was = contents.runs[-2]["settings"] if len(contents.runs) > 1 else {}
    for name, value in run["settings"].items():
        if was.get(name, value) != value:
            yield f"`{name}` went from {json.dumps(was[name])} to {json.dumps(value)}."
    if not contents.is_current(run):
        yield "The store has changed since that run, through `add`, `forget` or `ingest`."


def alerts(contents: Contents) -> list[Alert]:
    """What needs attention, worst first."""
    return [*_of_recall(contents), *_of_input(contents), *_of_decisions(contents)]


def _of_recall(contents: Contents) -> Iterator[Alert]:
    if not (run := contents.evaluated):
        return
    evaluation = run["evaluation"]
    name, recall = main_recall(evaluation)
    if not contents.is_current(run):
        title = f"Recall was last measured on {run['time'][:10]}, and the store has changed since"
        yield Alert(title, "Measure it again with `memsift report --questions FILE`.", "recall")
    if (earlier := _earlier_recall(contents)) is not None and earlier - recall > RECALL_GAP:
        title = f"{name.capitalize()} fell from {earlier:.3f} to {recall:.3f}"
        yield Alert(title, "`memsift eval` traces each miss to the stage that caused it.", "recall")
    if (gap := evaluation["baseline"].get(name, 0) - recall) > RECALL_GAP:
        title = f"{name.capitalize()} is {gap:.3f} lower than if everything were kept"
        yield Alert(title, "`memsift tune` shows what each threshold costs.", "recall")
    if unknown := evaluation["unknown_evidence"]:
        title = f"The store lacks evidence for {counted(unknown, 'question')}"
        yield Alert(title, "Check their ids and scopes. They count as misses.", "recall")


def _of_input(contents: Contents) -> Iterator[Alert]:
    if faults := [skip for skip in contents.skips if not skip["expected"]]:
        causes = ", ".join(f"{skip['count']:,} `{skip['cause']}`" for skip in faults)
        yield Alert("Some input could not be read", f'{causes}. `memsift sql "FROM skips"` lists it.', "input")
    counts = contents.last_run["counts"] if contents.last_run else {}
    if (waiting := contents.totals["messages"] - contents.funnel["judged_messages"]) > 0:
        held_back = "Their conversations are still going on; see `run.settle_minutes`."
        advice = held_back if counts.get("held_back") else "`memsift run` turns them into memories."
        yield Alert(f"{counted(waiting, 'message')} not judged yet", advice, "funnel")
    if failed := counts.get("llm_failed_windows"):
        title = f"The language model failed on {counted(failed, 'window')} of messages"
        yield Alert(title, "Check the model's server, and run again.", "runs")


def _of_decisions(contents: Contents) -> Iterator[Alert]:
    funnel, reasons = contents.funnel, {row["reason"]: row["sentences"] for row in contents.reasons}
    if funnel["sentences"] and not contents.totals["memories"]:
        commonest = next(iter(reasons))
        yield Alert("No message became a memory", f"The commonest reason is `{commonest}`.", "reasons")
    before = contents.earlier_run
    if (secrets := reasons.get("secret", 0) - (before["reasons"].get("secret", 0) if before else 0)) > 0:
        title = f"{counted(secrets, 'new sentence')} held a secret"
        yield Alert(title, "It is masked here, but your exports still have it. Replace the credential.", "reasons")
    if before and before["settings"] == contents.settings:
        yield from _drift(before, reasons)
    if funnel["not_english"] > NOT_ENGLISH_SHARE * funnel["past_rules"]:
        title = f"{funnel['not_english'] / funnel['past_rules']:.0%} of the sentences past the rules are not English"
        yield Alert(title, "Label scores cannot judge them, so more small talk is stored.", "scores")


def _drift(before: Run, reasons: dict[str, int]) -> Iterator[Alert]:
    """Compares the new sentences alone with the old: in a store of years, one odd night would not move the total."""
    old = sum(before["reasons"].values())
    new = sum(reasons.values()) - old
    if min(old, new) < DRIFT_SENTENCES:
        return
    for reason in sorted({*reasons, *before["reasons"]}):
        had = before["reasons"].get(reason, 0)
        was, now = had / old, max(reasons.get(reason, 0) - had, 0) / new
        if abs(now - was) > DRIFT_SHARE:
            title = f"{now:.0%} of the new sentences are `{reason}`, against {was:.0%} before"
            yield Alert(title, "The settings are the same, so the input has changed.", "reasons")


def _earlier_recall(contents: Contents) -> float | None:
    """The evaluation before the latest, if it measured the same thing."""
    if len(contents.evaluations) < 2:
        return None
    before, now = (run["evaluation"] for run in contents.evaluations[-2:])
    name, recall = main_recall(before)
    return recall if (name, before["questions"]) == (main_recall(now)[0], now["questions"]) else None


def _change(now: float | None, before: float | None, style: str) -> str:
    if now is None or before is None:
        return ""
    change = format(now - before, f"+{style}")
    return change.replace("-", "−").replace("%", " pt") if change.strip("+-0.%") else "no change"
