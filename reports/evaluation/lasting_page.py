"""The lasting figures of `eval` and `tune` in words and tables."""

from collections.abc import Iterator
from typing import Any

from memsift.reports.evaluation.lasting import STAGES
from memsift.reports.html.headlines import counted
from memsift.reports.pages import Section, Table, excerpt, span

Result = dict[str, Any]

MEANINGS = {
    "precision": "lasting memories that are a labelled fact",
    "found": "facts that are a lasting memory",
    "f1": "the harmonic mean of those two",
    "kept": "facts that are in either tier",
}


def sections(result: Result, *, listed: bool) -> Iterator[Section]:
    """The figures, and what became of each missed fact. `listed` shows each of them, and each wrong memory."""
    details = result["lasting_details"]
    rows = [
        [f"lasting_{name}", f"{value:.3f}", span(details["intervals"][name]), MEANINGS[name]]
        for name, value in result["lasting"].items()
    ]
    scored = f"{counted(details['facts'], 'fact')} against {counted(details['memories'], 'lasting memory')}"
    if details["source"] == "labels":
        scored += ", among the labelled sentences alone and before any correction"
    yield Section("Lasting memories", [f"{scored}.", Table(("Figure", "Value", "95% interval", "Share of"), rows)])

    stages = [
        [": ".join(filter(None, (STAGES[stage], reason))), f"{count:,}"]
        for stage, reasons in details["miss_stages"].items()
        for reason, count in reasons.items()
    ]
    parts: list[str | Table] = [Table(("Facts that were", "Count"), stages)] if stages else []
    if listed:
        parts += _lists(details)
    elif stages or details["wrong"]:
        parts.append(f"`--misses` lists them, and {counted(len(details['wrong']), 'lasting memory')} with no fact.")
    if parts:
        yield Section("Facts missed", parts)


def curve_table(curve: list[Result], chosen: float | None) -> Table:
    """Precision against facts found, at each threshold."""
    rows = [
        [
            "now" if point["current"] else "chosen" if point["min_worth"] == chosen else "",
            f"{point['min_worth']:g}",
            *(f"{point[name]:.3f}" for name in ("precision", "found", "f1")),
        ]
        for point in curve
    ]
    return Table(("", "gate.min_worth", "Precision", "Found", "F1"), rows)


def _lists(details: Result) -> Iterator[str | Table]:
    missed = [
        [
            str(miss["number"]),
            miss["reason"] or STAGES[miss["stage"]],
            (miss["message_id"] or "")[:8],
            *(map(excerpt, (miss["fact"], miss["text"] or miss["id"])) if "text" in miss else ()),
        ]
        for miss in details["misses"]
    ]
    if missed:
        headers = ("No.", "Lost to", "Message", "Fact", "Sentence")
        yield Table(headers[: len(missed[0])], missed, quoted=headers[3:])
    wrong = [
        [each["id"][:8], "–" if each["worth"] is None else f"{each['worth']:.2f}"]
        + ([excerpt(each["text"])] if "text" in each else [])
        for each in details["wrong"]
    ]
    if wrong:
        yield "Lasting, but no labelled fact:"
        yield Table(("ID", "Worth", "Text")[: len(wrong[0])], wrong, quoted=["Text"])
