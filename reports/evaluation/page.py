"""The result of `eval` in words and tables. It shows chat text only if the result holds some."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from memsift.reports.evaluation import lasting_page
from memsift.reports.evaluation.comparison import p_text, tests
from memsift.reports.evaluation.gates import METRICS
from memsift.reports.evaluation.recall import CUTOFFS, STAGES
from memsift.reports.html.headlines import counted
from memsift.reports.pages import Section, Table, changes_table, excerpt, span

Result = dict[str, Any]

NEWLY_MISSED_SHOWN = 20
NUMBERS_SHOWN = 10
SHIFT_SHOWN = 0.005
BASELINES = ("Keep all, same ranker", "Keep all, plain search")


def sections(result: Result, *, misses: bool) -> Iterator[Section]:
    """Each part that the result has, with the checks last, where a log ends. `misses` lists every miss."""
    kept, judged = result["outcomes"].get("accepted", 0), sum(result["outcomes"].values())
    size = (
        f"{kept:,} of {counted(judged, 'sentence')} kept; memories take {result['stored_share']:.1%} of the typed text."
    )
    yield Section("Store", [size])
    if result["metrics"]:
        yield from (_metrics(result, mode) for mode in result["k"])
        if result["categories"]:
            yield _categories(result)
        yield _misses(result, listed=misses)
    if "lasting" in result:
        yield from lasting_page.sections(result, listed=misses)
    if "comparison" in result:
        yield _comparison(result, everything=misses)
    if "labels" in result:
        yield _guards(result["labels"])
    elif result["drift"] and result["drift"]["shifts"] and "comparison" not in result:
        yield _drift(result["drift"])
    elif not result["metrics"] and "lasting" not in result:
        rows = [[reason, f"{count:,}", f"{count / judged:.1%}"] for reason, count in result["outcomes"].items()]
        no_drift = "No earlier run had other outcomes, so there is no drift to show."
        yield Section("Outcomes", [Table(("Reason", "Sentences", "Share"), rows), no_drift])
    if result["checks"]:
        lines = [f"{'pass' if check['passed'] else 'FAIL'}: {check['detail']}" for check in result["checks"]]
        yield Section("Checks", lines)


def warnings(result: Result) -> Iterator[str]:
    """What makes the figures mean less than they seem to."""
    if unknown := result.get("unknown_evidence"):
        numbers = [
            str(asked["number"])
            for asked in result["per_question"]
            if any(miss["stage"] == "never_ingested" for miss in asked["misses"])
        ]
        shown = ", ".join(numbers[:NUMBERS_SHOWN]) + (", …" if len(numbers) > NUMBERS_SHOWN else "")
        yield (
            f"{unknown:,} of {counted(result['evidence'], 'evidence id')} unknown to the store, and counted as missed "
            f"(question {shown}). Check the ids and their scope; `--misses` lists them."
        )
    if ambiguous := result.get("ambiguous_evidence"):
        yield f"{counted(ambiguous, 'evidence id')} shared by several messages; any of those counts. Use `message_id`."
    if unscored := result.get("unscored_questions"):
        yield f"{counted(unscored, 'question')} not scored, for want of evidence or of any text."
    if unknown := result.get("lasting_details", {}).get("unknown"):
        yield f"{counted(unknown, 'lasting label')} of messages that the store lacks. Their facts count as missed."
    if "comparison" in result:
        if "lasting" in result and not result["comparison"]["lasting"]:
            yield "the baseline shares no lasting label with this evaluation, so those figures are not compared."
        if result["metrics"] and not result["comparison"]["modes"]:
            yield "the baseline has no questions, so recall is not compared."


def miss_rows(result: Result, *, newly: bool = False) -> list[list[str]]:
    """Number, modes, stage, message id and, with text, question and evidence of each miss, or each new one."""
    rows = []
    for asked in result.get("per_question", ()):
        modes = defaultdict(list)
        for miss in asked["misses"]:
            if newly and not miss.get("new"):
                continue
            stage = miss["reason"] if miss["stage"] in ("guard", "not_extracted") else STAGES[miss["stage"]]
            texts = (asked["question"], miss["text"] or miss["evidence"]) if "question" in asked else ()
            modes[stage, (miss["message_id"] or "")[:8], *map(excerpt, texts)].append(miss["mode"])
        rows += [[str(asked["number"]), ", ".join(dict.fromkeys(its)), *cells] for cells, its in modes.items()]
    return rows


def _miss_table(rows: list[list[str]]) -> Table:
    headers = ("No.", "Mode", "Lost to", "Message", "Question", "Evidence")
    return Table(headers[: len(rows[0])], rows, quoted=headers[4:])


def _metrics(result: Result, mode: str) -> Section:
    k, minimum = result["k"][mode], result["min_score"]
    minimum = result["settings"].get(f"recall.{mode}_min_score") if minimum is None else minimum
    names = [*(f"recall@{cutoff}" for cutoff in CUTOFFS if cutoff < k), *(f"{metric}@{k}" for metric in METRICS)]
    systems = (
        (result["metrics"][mode], result["intervals"][mode]),
        (result["same_ranker"][mode], result["same_ranker_intervals"][mode]),
        (result["baseline"], result["baseline_intervals"]),
    )
    rows = [
        [name, *(cell for values, intervals in systems for cell in (f"{values[name]:.3f}", span(intervals[name])))]
        for name in names
    ]
    asked = f"{counted(result['questions'], 'question')}, each answered with at most {counted(k, 'memory')}"
    return Section(
        f"{mode.capitalize()} recall",
        [
            asked + (f" scoring {minimum:g} or more." if minimum else "."),
            Table(("Metric", *(cell for name in ("memsift", *BASELINES) for cell in (name, "95% interval"))), rows),
        ],
    )


def _categories(result: Result) -> Section:
    rows = []
    for category, its in result["categories"].items():
        for at, (mode, k) in enumerate(result["k"].items()):
            name, first = f"recall@{k}", ["", ""] if at else [excerpt(category), f"{its['questions']:,}"]
            figures = (
                f"{its['metrics'][mode][name]:.3f}",
                span(its["intervals"][mode][name]),
                f"{its['same_ranker'][mode][name]:.3f}",
                f"{its['baseline'][name]:.3f}",
            )
            rows.append([*first, f"{mode}@{k}", *figures])
    headers = ("Category", "Questions", "Mode", "Recall", "95% interval", *BASELINES)
    return Section("By category", [Table(headers, rows, quoted=["Category"])])


def _misses(result: Result, *, listed: bool) -> Section:
    modes, rows = list(result["k"]), []
    for stage, words in STAGES.items():
        by_reason = [result["miss_reasons"][mode].get(stage, {}) for mode in modes]
        lines = {
            f"{words}: {reason}": [its.get(reason, 0) for its in by_reason] for each in by_reason for reason in each
        }
        for line, counts in (lines or {words: [result["misses"][mode].get(stage, 0) for mode in modes]}).items():
            if any(counts):
                rows.append([line, *(f"{count:,}" for count in counts)])
    if not rows:
        return Section("Misses", ["All evidence was found."])
    totals = [f"{sum(result['misses'][mode].values()):,}" for mode in modes]
    rows.append([f"in all, of {counted(result['evidence'], 'evidence message')}", *totals])
    table = Table(("Evidence that was", *(f"{mode}@{k}" for mode, k in result["k"].items())), rows)
    if not listed:
        return Section("Misses", [table, "`--misses` lists them."])
    return Section("Misses", [table, _miss_table(miss_rows(result)), "`memsift explain MESSAGE` says more of each."])


def _comparison(result: Result, *, everything: bool) -> Section:
    comparison = result["comparison"]
    rows = [
        [
            name,
            f"{test['before']:.3f}",
            f"{test['now']:.3f}",
            f"{test['change']:+.3f}",
            span(test["interval"], "+.3f"),
            p_text(test["p_value"]),
            *(f"{test[side]:,}" if side in test else "" for side in ("better", "worse")),
        ]
        for name, test in tests(comparison).items()
    ]
    before, now = comparison["stored_share"], result["stored_share"]
    rows.append(["stored share", f"{before:.3f}", f"{now:.3f}", f"{now - before:+.3f}", "", "", "", ""])
    parts: list[str | Table] = [Table(("", "Before", "Now", "Change", "95% interval", "Test", "Better", "Worse"), rows)]
    if comparison["modes"]:
        asked = comparison["questions"]
        others = f"; {asked['added']:,} added and {asked['removed']:,} removed are left out"
        parts.append(
            f"On {counted(asked['common'], 'question')} in common{others * bool(asked['added'] or asked['removed'])}."
        )
    if lasting := comparison["lasting"]:
        others = f"; {counted(lasting['relabelled'], 'message')} with other labels left out"
        parts.append(f"On {counted(lasting['facts'], 'fact')} in common{others * bool(lasting['relabelled'])}.")
    if comparison["changed_settings"]:
        parts.append(changes_table(comparison["changed_settings"]))
    if missed := miss_rows(result, newly=True):
        shown = missed if everything else missed[:NEWLY_MISSED_SHOWN]
        rest = f" (the first {len(shown)} of {len(missed):,}; `--misses` lists all)" if shown != missed else ""
        parts += [f"Newly missed{rest}:", _miss_table(shown)]
    return Section("Against the baseline", parts)


def _guards(labels: Result) -> Section:
    def figures(row: Result, name: str) -> list[str]:
        return ["–" if row[name] is None else f"{row[name]:.2f}", span(row[f"{name}_interval"], ".2f")]

    rows = [
        [row["guard"] or "all", f"{row['dropped']:,}", f"{row['facts_lost']:,}"]
        + [cell for name in ("precision", "recall") for cell in figures(row, name)]
        for row in (*labels["guards"], labels["overall"])
    ]
    parts: list[str | Table] = [
        f"{counted(labels['keep'], 'sentence')} labelled keep, and {labels['drop']:,} drop.",
        Table(("Guard", "Dropped", "Wrongly", "Precision", "95% interval", "Recall", "95% interval"), rows),
        "Precision is the share of a guard's drops that are junk; recall, the share of all junk that it drops.",
    ]
    if labels["not_in_store"]:
        parts.append(f"{counted(labels['not_in_store'], 'text')} not in the store, and so judged without any context.")
    return Section("Guards against your labels", parts)


def _drift(drift: Result) -> Section:
    new, parts = drift["new_sentences"], list[str | Table]()
    parts.append(f"The {counted(new, 'new sentence')} against the old." if new else "All sentences, then and now.")
    if drift["changed_settings"]:
        parts.append(changes_table(drift["changed_settings"]))
    rows = [
        [
            shift["reason"],
            f"{shift['before']:.1%}",
            f"{shift['now']:.1%}",
            f"{100 * change:+.1f}",
            "!" * shift["notable"],
        ]
        for shift in drift["shifts"]
        if abs(change := shift["now"] - shift["before"]) >= SHIFT_SHOWN
    ]
    parts.append(Table(("Reason", "Before", "Now", "Points", ""), rows) if rows else "No reason's share has moved.")
    return Section(f"Drift since the run of {drift['since'][:16].replace('T', ' ')} UTC", parts)
