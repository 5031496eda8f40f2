"""The result of `tune` in words and tables."""

from collections.abc import Iterator
from itertools import groupby
from typing import Any

from memsift.reports.evaluation.lasting_page import curve_table
from memsift.reports.html.headlines import counted
from memsift.reports.pages import Section, Table, excerpt, span
from memsift.reports.tuning.choice import ENOUGH_QUESTIONS
from memsift.reports.tuning.worth import ENOUGH_FACTS

Result = dict[str, Any]

FRONT_SHOWN = 15
FEW_QUESTIONS = 100  # in a half
UNCOVERED_SHARE = 0.1
VERDICTS = {
    "confirmed": "Confirmed: the constraint holds in a real run.",
    "uncertain": "Not confirmed: on held-out questions it misses the constraint, by no more than chance explains.",
    "too_few": f"Not confirmed: that takes {ENOUGH_QUESTIONS} held-out questions. It may drop facts unasked for.",
    "refuted": "Refuted: on held-out questions it clearly misses the constraint. It fitted the tuning half alone.",
}
LASTING_VERDICTS = {
    "confirmed": "Confirmed: the gain is more than chance explains.",
    "uncertain": "Not confirmed: chance could explain the gain.",
    "too_few": f"Not confirmed: that takes {ENOUGH_FACTS} facts labelled lasting.",
}


def sections(result: Result) -> Iterator[Section]:
    """Each part that the result has."""
    if "steps" in result:
        yield from _steps(result)
    if "points" in result:
        yield from (_front(result), _minimums(result), _choice(result))
    if "lasting" in result:
        yield _lasting(result["lasting"], written="points" not in result)


def warnings(result: Result) -> Iterator[str]:
    """What makes the figures mean less than they seem to."""
    if unknown := result.get("unknown_evidence"):
        yield f"{counted(unknown, 'evidence id')} unknown to the store, and counted as missed. See `memsift eval`."
    if "questions" in result and (size := result["questions"]["tuning"]) < FEW_QUESTIONS:
        yield (
            f"the choice rests on {counted(size, 'question')}, each worth {1 / size:.3f} of recall, "
            "and may drop facts that none of them asks about. `--labels` estimates how many."
        )
    if labels := result.get("labels"):
        if labels["not_in_store"]:
            yield f"{counted(labels['not_in_store'], 'label')} left out, since the store has no such sentence."
        if labels["uncovered_share"] > UNCOVERED_SHARE:
            yield (
                f"no label speaks for {labels['uncovered_share']:.0%} of the sentences, so the intervals are wide. "
                "`--sample FILE` draws from all scores."
            )


def set_flags(changes: dict[str, float]) -> str:
    """Thresholds as they are typed."""
    return " ".join(f"--set {name}={value:g}" for name, value in changes.items())


def _steps(result: Result) -> Iterator[Section]:
    labelled, idle = "labels" in result, []
    for name, group in groupby(result["steps"], lambda step: step["threshold"]):
        shown = [step for step in group if step["current"] or step["examples"]]
        if len(shown) == 1:
            idle.append(f"`{name}`")
            continue
        rows = [
            [
                f"{step['value']:g}" + (" (now)" if step["current"] else ""),
                f"{step['stored_share']:.1%}",
                f"{step['gained'] - step['lost']:+,}" if not step["current"] else "",
                f"{step['lasting']:,}",
                *_facts_lost(step),
                excerpt(step["examples"][0]) if step["examples"] else "",
            ]
            for step in shown
        ]
        lost, example = ("Facts lost", "95% interval") if labelled else (), "Flips at this step"
        headers = ("Value", "Stored", "Sentences", "Lasting", *lost, example)
        yield Section(name, [Table(headers, rows, quoted=[example])])
    notes = [f"No value that was tried flips a sentence for {', '.join(idle)}."] if idle else []
    notes.append("Each threshold moves alone, from loose to strict. A value that flips nothing more is left out.")
    notes.append("`memsift run --dry-run --set NAME=VALUE` lists every memory that would come or go.")
    if labelled:
        notes.insert(0, _facts_lost_now(result, next(step for step in result["steps"] if step["current"])))
    else:
        notes.append(
            "To see what that costs, give `--questions`, or fill in `--sample FILE` and give it as `--labels`."
        )
    yield Section("Notes", notes)


def _facts_lost(row: Result) -> list[str]:
    if "facts_lost" not in row:
        return []
    more, interval = row["more_facts_lost"], row["more_facts_lost_interval"]
    return [f"{more:+.1%}", span(interval, "+.1%")] if any(interval) else ["", ""]


def _facts_lost_now(result: Result, now: Result) -> str:
    return (
        f"Going by {counted(result['labels']['used'], 'label')}, {now['facts_lost']:.0%} of the sentences worth "
        f"keeping are dropped now ({span(now['facts_lost_interval'], '.0%')}). The column Facts lost adds to that."
    )


def _lasting(choice: Result, *, written: bool) -> Section:
    basis = "the file" if choice["source"] == "file" else "labelled sentences, each standing for those of its worth"
    parts: list[str | Table] = [
        f"Going by {counted(choice['facts'], 'lasting fact')} of {basis}.",
        curve_table(choice["curve"], choice["chosen"].get("gate.min_worth")),
    ]
    if not choice["chosen"]:
        parts.append("No other value does better than the one in force on messages that it was not chosen on.")
    else:
        gain = f"{choice['gain']:+.3f} (95% interval {span(choice['gain_interval'], '+.3f')})"
        parts += [
            f"`{set_flags(choice['chosen'])}`",
            f"On messages that it was not chosen on, choosing so moves F1 by {gain}.",
            LASTING_VERDICTS[choice["verdict"]],
            *([] if written else ["With questions, `--output` writes their choice. Leave them out to write this one."]),
        ]
    return Section("Precision against facts found", parts)


def _front(result: Result) -> Section:
    front = [point for point in result["points"] if point["on_front"]]
    spread = [front[round(at * (len(front) - 1) / (FRONT_SHOWN - 1))] for at in range(FRONT_SHOWN)]
    rows = [
        [
            "chosen" if point["chosen"] else "" if point["changes"] else "now",
            f"{point['stored_share']:.1%}",
            f"{point['recall']:.3f}",
            f"{point['held_out_recall']:.3f}",
            " ".join(f"{name}={value:g}" for name, value in point["changes"].items()) or "none",
        ]
        for point in result["points"]
        if point in spread or point["chosen"] or not point["changes"]
    ]
    halves = result["questions"]
    return Section(
        f"Pareto front of stored share against {result['mode']} {result['metric']}",
        [
            f"Estimates for {len(result['points']):,} settings, {len(front)} of them on the front.",
            f"Recall is on {counted(halves['tuning'], 'question')} for tuning, and {halves['held_out']:,} held out.",
            Table(("", "Stored", "Tuning", "Held out", "Changes"), rows, quoted=["Changes"]),
        ],
    )


def _minimums(result: Result) -> Section:
    rows = [
        [
            f"{row['min_recall_score']:g}"
            + (" (now)" if row["min_recall_score"] == result["recall_min_score"] else ""),
            f"{row['recall']:.3f}",
            f"{row['held_out_recall']:.3f}",
            f"{row['returned']:.1f}",
            f"{row['unrelated_answered']:.0%}",
        ]
        for row in result["recall_min_scores"]
    ]
    return Section(
        f"recall.{result['mode']}_min_score, on the chosen store",
        [
            Table(("Value", "Tuning", "Held out", "Memories a reply", "Unrelated answered"), rows),
            "The last column is of stock requests that need no memory, such as sums and translations.",
            "This trade is yours to make: `--min-score X` tunes at another value, and `--output` then writes it too.",
        ],
    )


def _choice(result: Result) -> Section:
    real, test = result["confirmation"], result["confirmation"]["test"]
    rows = [
        [name, f"{its['stored_share']:.1%}", f"{its['recall']:.3f}", span(its["interval"]), *_facts_lost(its)]
        for name, its in (("now", real["now"]), ("chosen", real["chosen"]))
        if result["chosen"] or name == "now"
    ]
    lost = ("Facts lost", "95% interval") if "labels" in result else ()
    parts: list[str | Table] = [
        f"`{set_flags(result['chosen'])}`" if result["chosen"] else "The thresholds in force.",
        f"Built and measured for real, on {counted(result['questions']['held_out'], 'held-out question')}:",
        Table(("", "Stored", result["metric"], "95% interval", *lost), rows),
    ]
    if lost:
        parts.append(_facts_lost_now(result, real["now"]))
    if test["better"] or test["worse"]:
        parts.append(
            f"Recall changes by {test['change']:+.3f} ({span(test['interval'], '+.3f')}): "
            f"better on {counted(test['better'], 'question')}, and worse on {test['worse']:,}."
        )
    elif result["chosen"]:
        parts.append("No held-out question is answered better or worse.")
    return Section(f"Choice: {result['constraint']}", [*parts, VERDICTS[real["verdict"]]])
