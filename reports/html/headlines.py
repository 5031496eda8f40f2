"""The top of the report: the main figures, what changed, and what needs attention. Backticks mark code."""

import json
from collections.abc import Iterator
from dataclasses import dataclass

from memsift.reports.evaluation.drift import shifts
from memsift.reports.html.contents import Contents
from memsift.reports.runs import Run, changed_settings, main_recall

RECALL_GAP = 0.02
NOT_ENGLISH_SHARE = 0.2
# Most of what people type is not worth keeping. A few messages may well be, though.
PLAUSIBLE_SHARE, TELLING_MESSAGES = 2 / 3, 100
LOW_PRECISION = 0.5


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


def cards(contents: Contents) -> Iterator[Card]:
    """The main figures, with how each has moved."""
    totals, before = contents.totals, contents.earlier_run or {}

    def card(label: str, key: str, style: str, note: str) -> Card:
        value = "–" if totals[key] is None else format(totals[key], style)
        return Card(label, value, _change(totals[key], before.get(key), style), note)

    yield card("Messages", "messages", ",", f"in {counted(totals['conversations'], 'conversation')}")
    yield card(
        "Active memories",
        "active",
        ",",
        f"{totals['lasting']:,} lasting, {counted(totals['active'] - totals['lasting'], 'detail')}",
    )
    yield card("Stored share", "stored_share", ".1%", "of the characters that people typed")
    if contents.lasting and contents.is_current(contents.lasting):
        figures, verdicts = contents.lasting["lasting"], contents.lasting["lasting_details"]["source"] == "labels"
        note = f"with {figures['found']:.3f} of the facts found{', among the verdicts' * verdicts}"
        yield Card("Lasting precision", f"{figures['precision']:.3f}", "", note)
    if run := contents.evaluated:
        recall, stale = main_recall(run["evaluation"]), f"on {run['time'][:10]}, before the store changed"
        same = "" if recall.same_ranker is None else f"{recall.same_ranker:.3f} with the same ranker, "
        note = f"keeping all: {same}{recall.baseline:.3f} with plain search" if contents.is_current(run) else stale
        yield Card(recall.name, f"{recall.value:.3f}", _change(recall.value, _earlier_recall(contents), ".3f"), note)
    else:
        yield Card("Recall", "–", "", "not measured: no questions given")


def changes(contents: Contents) -> Iterator[str]:
    """What the last run did, and what has happened since."""
    if not (run := contents.last_run):
        yield "No run has been recorded. `memsift run` records each one."
        return
    counts = run["counts"]
    if held := run.get("held"):
        yield "This run failed a gate and was held, so the store is as it was. Here is what the run would have done."
    if len(contents.runs) == 1:
        yield "This is the first run, so there is nothing to compare with yet."
    if counts.get("files"):
        new, unchanged = counted(counts.get("new_messages", 0), "new message"), counts.get("unchanged_files")
        yield f"Found {new} in {counted(counts['files'], 'file')}" + (
            f", {unchanged:,} unchanged." if unchanged else "."
        )
    if counts.get("added") or counts.get("removed"):
        yield f"Added {counted(counts.get('added', 0), 'memory')} and removed {counts.get('removed', 0):,}."
    else:
        yield "No memory was added or removed."
    if counts.get("superseded"):
        yield f"Superseded {counted(counts['superseded'], 'memory')}."
    if counts.get("llm_tokens"):
        yield f"The language model used {counted(counts['llm_tokens'], 'token')}."
    was = contents.runs[-2]["settings"] if len(contents.runs) > 1 else {}
    for name, (old, new) in changed_settings(was, run["settings"]).items():
        yield f"`{name}` went from {json.dumps(old)} to {json.dumps(new)}."
    if not (held or contents.is_current(run)):
        yield "The store has changed since that run, through `add`, a correction, `forget`, `undo` or `ingest`."


def alerts(contents: Contents) -> list[Alert]:
    """What needs attention, worst first."""
    return [*_of_memories(contents), *_of_recall(contents), *_of_input(contents), *_of_decisions(contents)]


def _of_memories(contents: Contents) -> Iterator[Alert]:
    totals = contents.totals
    telling = totals["typed"] >= TELLING_MESSAGES and 2 * totals["vouched_chars"] < totals["typed_chars"]
    if telling and totals["stored_share"] > PLAUSIBLE_SHARE:
        title = f"Memories take {totals['stored_share']:.0%} of the typed text, which is more than chats usually hold"
        yield Alert(title, "`memsift review` shows whether it is junk, and `memsift tune` what to set.", "memories")
    if (measured := contents.lasting) and contents.is_current(measured):
        details, precision = measured["lasting_details"], measured["lasting"]["precision"]
        if details["intervals"]["precision"][1] < LOW_PRECISION:
            title = f"Only {precision:.0%} of {counted(details['memories'], 'lasting memory')} were worth keeping"
            yield Alert(title, "`memsift tune` chooses `gate.min_worth` from the same labels.", "memories")


def _of_recall(contents: Contents) -> Iterator[Alert]:
    if not (run := contents.evaluated) or not contents.is_current(run):
        return
    recall = main_recall(run["evaluation"])
    if (earlier := _earlier_recall(contents)) is not None and earlier - recall.value > RECALL_GAP:
        title = f"{recall.name} fell from {earlier:.3f} to {recall.value:.3f}"
        yield Alert(title, "`memsift eval` traces each miss to the stage that caused it.", "recall")
    if (gap := max(recall.baseline, recall.same_ranker or 0) - recall.value) > RECALL_GAP:
        title = f"{recall.name} is {gap:.3f} lower than if everything were kept"
        yield Alert(title, "`memsift tune` shows what each threshold costs.", "recall")
    if unknown := run["evaluation"]["unknown_evidence"]:
        title = f"The questions cite {counted(unknown, 'message')} that the store lacks"
        yield Alert(title, "Each counts as a miss. Check the ids and scopes.", "recall")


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
    for shift in shifts(before["reasons"], reasons, only_new=True):
        if shift.notable:
            title = f"{shift.now:.0%} of the new sentences are `{shift.reason}`, against {shift.before:.0%} before"
            yield Alert(title, "The settings are the same, so the input has changed.", "reasons")


def _earlier_recall(contents: Contents) -> float | None:
    earlier = contents.comparable_evaluations[:-1]
    return main_recall(earlier[-1]["evaluation"]).value if earlier else None


def _change(now: float | None, before: float | None, style: str) -> str:
    if now is None or before is None:
        return ""
    change = format(now - before, f"+{style}")
    return change.replace("-", "−").replace("%", " pt") if change.strip("+-0.%") else "no change"
