"""The report's charts, as Plotly figures. They are plain dicts, since importing Plotly takes longer than the report."""

from collections.abc import Callable, Sequence
from html import escape
from operator import itemgetter
from typing import Any

from memsift.reports.evaluation.recall import STAGES
from memsift.reports.figures import Row
from memsift.reports.html.contents import SCORE_BINS, Contents
from memsift.reports.runs import Run, main_recall
from memsift.transforms.guards.decision import LABEL_GUARDS, SHORTEST_SHARE

Figure = dict[str, Any]
Trace = dict[str, Any]

BASELINE = "keep all, plain search"
SAME_RANKER = "keep all, same ranker"
CATEGORIES_SHOWN = 10
LABEL_CHARS = 30
MARKED_RUNS = 40  # with more, a dot for each run hides the line

# Apart for colour-blind readers too. What is stored is always teal.
TEAL, PALE_TEAL, BLUE, ORANGE, PURPLE, GREY, INK = (
    "#0f8b7e", "#8fd0c8", "#3b6fb6", "#e08a1e", "#8b6bb8", "#b4bcc6", "#1d2733"
)  # fmt: skip
STAGE_COLOURS = {None: TEAL, "rules": BLUE, "labels": ORANGE, "selection": GREY, "extraction": PURPLE}
MODE_COLOURS = {"cheap": TEAL, "heavy": BLUE, "auto": PURPLE, BASELINE: GREY}
PALE_COLOURS = {"cheap": PALE_TEAL, "heavy": "#a9c1e4", "auto": "#cbbce0"}
# The selector's scores, and each reason code that comes from a threshold, with the setting that holds it.
THRESHOLDS = {
    "worth": "gate.min_worth",
    "storable": "gate.min_storable",
    "low_score": "gate.min_score",
    **{guard: f"gate.{guard}" for guard in LABEL_GUARDS},
    "low_confidence": "extraction.min_confidence",
}


def charts(contents: Contents) -> dict[str, Figure]:
    """Every chart for which there is something to draw, by name."""
    drawn = {"funnel": _funnel(contents)}
    if contents.types:
        drawn["types"] = _types(contents.types)
        drawn["tiers"] = _tiers(contents.tiers)
    if contents.lasting:
        drawn["lasting"] = _lasting(contents.lasting["lasting_details"]["curve"])
    for guard, setting in THRESHOLDS.items():
        if setting in contents.settings and (bins := [row for row in contents.scores if row["guard"] == guard]):
            dynamic = guard == "low_score" and contents.settings["gate.dynamic"]
            drawn[f"scores-{guard}"] = _histogram(bins, contents.settings[setting], dynamic=dynamic)
    if run := contents.evaluated:
        evaluation = run["evaluation"]
        drawn["recall"] = _recall(evaluation)
        if evaluation["categories"]:
            drawn["categories"] = _categories(evaluation)
        if any(evaluation["misses"].values()):
            drawn["misses"] = _misses(evaluation)
        if run["pareto"]:
            drawn["pareto"] = _pareto(run["pareto"])
    if len(contents.runs) > 1:
        drawn |= _trends(contents)
    return drawn


def _funnel(contents: Contents) -> Figure:
    totals, funnel = contents.totals, contents.funnel
    units = {
        "messages": (GREY, {"Messages": totals["messages"], "typed by people": totals["typed"]}),
        "sentences": (
            BLUE,
            {
                "Sentences": funnel["sentences"],
                "past the rules": funnel["past_rules"],
                "past the label scores": funnel["past_labels"],
                "past the selector": funnel["past_selection"],
                "past extraction": funnel["kept"],
            },
        ),
        "memories": (
            TEAL,
            {"Memories": totals["memories"], "still active": totals["active"], "and lasting": totals["lasting"]},
        ),
    }
    bars = []
    for unit, (colour, steps) in units.items():
        whole, *rest = steps.values()
        shown = [f"{whole:,}", *(f"{count:,} ({count / whole:.0%})" if whole else "0" for count in rest)]
        labels = [f"<b>{step}</b>" if step[0].isupper() else step for step in steps]
        bars.append(_bars(unit, labels, list(steps.values()), colour) | {"text": shown, "textposition": "outside"})
    room = 1.22 * max(totals["messages"], funnel["sentences"], totals["memories"], 1)  # for the longest bar's label
    return _figure(bars, {"visible": False, "range": [0, room]}, {"autorange": "reversed"}, showlegend=False)


def _types(types: list[Row]) -> Figure:
    names = [escape(row["type"]) for row in types]
    parts = (
        ("active", "active", TEAL),
        ("hearsay", "active hearsay", PALE_TEAL),
        ("outdated", "superseded or expired", GREY),
    )
    bars = [_bars(label, names, [row[column] for row in types], colour) for column, label, colour in parts]
    return _figure(bars, _axis("memories"), {"autorange": "reversed"}, barmode="stack")


def _tiers(tiers: list[Row]) -> Figure:
    parts = (("active", "active", TEAL), ("outdated", "superseded or expired", GREY), ("rejected", "rejected", ORANGE))
    names = [f"{row['tier']} ({row['active']:,} active)" for row in tiers]
    bars = [_bars(label, names, [row[column] for row in tiers], colour) for column, label, colour in parts]
    return _figure(bars, _axis("memories"), {"autorange": "reversed"}, barmode="stack")


def _lasting(curve: list[Row]) -> Figure:
    def dots(name: str, points: list[Row], mode: str, **marker: object) -> Trace:
        return {
            "name": name,
            "mode": mode,
            "x": [point["found"] for point in points],
            "y": [point["precision"] for point in points],
            "customdata": [point["min_worth"] for point in points],
            "hovertemplate": "gate.min_worth = %{customdata}<br>found %{x:.3f}, precision %{y:.3f}<extra></extra>",
            "marker": marker,
        }

    traces = [
        dots(
            "other thresholds", [p for p in curve if p["found"] or p["precision"]], "lines+markers", color=TEAL, size=6
        ),
        dots("this store", [p for p in curve if p["current"]], "markers", color=ORANGE, size=13, symbol="diamond"),
    ]
    return _figure(traces, _axis("facts found", range=[0, 1.03]), _axis("precision", range=[0, 1.05]))


def _histogram(bins: list[Row], threshold: float, *, dynamic: bool) -> Figure:
    parts = {"kept": TEAL, "dropped_here": ORANGE, "dropped_elsewhere": GREY}
    middles = [(row["bin"] + 0.5) / SCORE_BINS for row in bins]
    bars = [
        {
            "type": "bar",
            "name": part.replace("_", " "),
            "x": middles,
            "y": [row[part] for row in bins],
            "width": 0.92 / SCORE_BINS,
            "marker": {"color": colour},
            "hovertemplate": "%{y:,}",
        }
        for part, colour in parts.items()
    ]
    upright = {"yref": "paper", "y0": 0, "y1": 1, "x1": threshold}
    shapes = [upright | {"type": "line", "x0": threshold, "line": {"color": INK, "width": 1.5, "dash": "dash"}}]
    if dynamic:
        band = {
            "type": "rect",
            "x0": threshold * SHORTEST_SHARE,
            "fillcolor": INK,
            "opacity": 0.08,
            "line": {"width": 0},
        }
        shapes.append(upright | band)
    top = {"yref": "paper", "y": 1, "yanchor": "bottom", "showarrow": False}
    notes = [top | {"x": threshold, "text": f"<b>{threshold:g}</b>"}]

    # Most sentences score near 0 on most labels, and that one bar would flatten the ones around the threshold.
    *others, (tallest, where) = sorted(
        (sum(row[part] for part in parts), x) for row, x in zip(bins, middles, strict=True)
    )
    y_axis: dict[str, Any] = {"tickformat": ",d"}
    if others and tallest > 3 * others[-1][0]:
        y_axis["range"] = [0, max(1.4 * others[-1][0], 5)]
        notes.append(top | {"x": where, "text": f"↑ {tallest:,}"})
    x_axis = {"range": [0, 1], "dtick": 0.25, "showgrid": False}
    return _figure(
        bars, x_axis, y_axis, barmode="stack", hovermode="x unified", showlegend=False, shapes=shapes, annotations=notes
    )


def _recall(evaluation: dict[str, Any]) -> Figure:
    """Recall at each cutoff, as far as each mode returns memories."""

    def columns(name: str, values: dict[str, float], intervals: dict[str, Any], depth: int, colour: str) -> Trace:
        metrics = [metric for k in range(1, depth + 1) if (metric := f"recall@{k}") in values]
        return {
            "type": "bar",
            "name": name,
            "x": metrics,
            "y": [values[metric] for metric in metrics],
            "error_y": _whiskers([(values[metric], intervals[metric]) for metric in metrics]),
            "marker": {"color": colour},
            "hovertemplate": "%{y:.3f}",
        }

    depths = evaluation["k"]
    bars = []
    for mode, k in depths.items():
        bars.append(columns(mode, evaluation["metrics"][mode], evaluation["intervals"][mode], k, MODE_COLOURS[mode]))
        if "same_ranker" in evaluation:
            values, intervals = evaluation["same_ranker"][mode], evaluation["same_ranker_intervals"][mode]
            bars.append(columns(f"keep all, {mode} ranker", values, intervals, k, PALE_COLOURS[mode]))
    bars.append(columns(BASELINE, evaluation["baseline"], evaluation["baseline_intervals"], max(depths.values()), GREY))
    return _figure(bars, {}, {"range": [0, 1.02]})


def _categories(evaluation: dict[str, Any]) -> Figure:
    mode, metric, *_ = main_recall(evaluation)
    largest = sorted(evaluation["categories"].items(), key=lambda item: -item[1]["questions"])[:CATEGORIES_SHOWN]
    # Plotly reads tags in a label, and a category is the user's text.
    names = [f"{escape(name[:LABEL_CHARS], quote=False)} ({each['questions']:,})" for name, each in largest]
    systems = {
        mode: [(each["metrics"][mode][metric], each["intervals"][mode][metric]) for _, each in largest],
        SAME_RANKER: [
            (each["same_ranker"][mode][metric], each["same_ranker_intervals"][mode][metric])
            for _, each in largest
            if "same_ranker" in each
        ],
        BASELINE: [(each["baseline"][metric], each["baseline_intervals"][metric]) for _, each in largest],
    }
    bars = [
        _bars(name, names, [value for value, _ in estimates], MODE_COLOURS.get(name, PALE_COLOURS[mode]))
        | {"error_x": _whiskers(estimates), "hovertemplate": "%{x:.3f}"}
        for name, estimates in systems.items()
        if estimates
    ]
    return _figure(bars, _axis(metric, range=[0, 1.02]), {"autorange": "reversed", "dtick": 1})


def _misses(evaluation: dict[str, Any]) -> Figure:
    bars = []
    for mode, stages in evaluation["misses"].items():
        reasons = evaluation["miss_reasons"][mode]
        details = ["".join(f"<br>{code}: {n:,}" for code, n in reasons.get(stage, {}).items()) for stage in stages]
        names = [STAGES[stage] for stage in stages]
        bars.append(
            _bars(f"{mode}, top {evaluation['k'][mode]}", names, list(stages.values()), MODE_COLOURS[mode])
            | {"texttemplate": "%{x:,}", "textposition": "outside"}
            | {"customdata": details, "hovertemplate": "%{x:,}%{customdata}"}
        )
    missed = _axis(f"missed, of {evaluation['evidence']:,} pieces of evidence")
    return _figure(bars, missed, {"categoryorder": "total descending", "autorange": "reversed"}, showlegend=True)


def _pareto(points: list[dict[str, Any]]) -> Figure:
    def dots(name: str, chosen: list[dict[str, Any]], mode: str, **marker: object) -> Trace:
        return {
            "name": name,
            "mode": mode,
            "x": [point["stored_share"] for point in chosen],
            "y": [point["recall"] for point in chosen],
            "text": ["<br>".join(escape(f"{k} = {v}") for k, v in point["settings"].items()) for point in chosen],
            "hovertemplate": "stores %{x:.1%}, recall %{y:.3f}<br>%{text}<extra></extra>",
            "marker": marker,
        }

    points = sorted(points, key=lambda point: point["stored_share"])
    traces = [
        dots("other settings", [p for p in points if not p["on_front"]], "markers", color=GREY, size=5),
        dots("best for their size", [p for p in points if p["on_front"]], "lines+markers", color=TEAL, size=6),
        dots("this store", [p for p in points if p["current"]], "markers", color=ORANGE, size=13, symbol="diamond"),
    ]
    return _figure(traces, _axis("stored share", tickformat=".0%"), _axis(f"estimated {points[0]['metric']}"))


def _trends(contents: Contents) -> dict[str, Figure]:
    def line(name: str, runs: list[Run], value: Callable[[Run], float | None], colour: str) -> Trace:
        return {
            "name": name,
            "mode": "lines+markers" if len(runs) <= MARKED_RUNS else "lines",
            "x": [run["time"] for run in runs],
            "y": [value(run) for run in runs],
            "line": {"color": colour, "width": 2},
        }

    def trend(lines: list[Trace], **y_axis: object) -> Figure:
        x_axis = {"type": "date", "nticks": 4}
        return _figure(lines, x_axis, {"rangemode": "tozero", **y_axis}, showlegend=True, hovermode="x unified")

    runs = contents.runs
    sizes = [
        line("messages", runs, itemgetter("messages"), GREY),
        line("active memories", runs, itemgetter("active"), TEAL),
    ]
    shares = [line("stored share", runs, itemgetter("stored_share"), TEAL)]
    if evaluations := contents.comparable_evaluations:
        name = main_recall(evaluations[-1]["evaluation"]).name.lower()
        shares.append(line(name, evaluations, lambda run: main_recall(run["evaluation"]).value, ORANGE))
    return {
        "trend-size": trend(sizes),
        "trend-quality": trend(shares, tickformat=".0%", hoverformat=".1%"),
        "trend-time": trend([line("seconds", runs, lambda run: sum(run["seconds"].values()), BLUE)]),
    }


def _bars(name: str, labels: Sequence[str], values: Sequence[float], colour: str) -> Trace:
    return {
        "type": "bar",
        "orientation": "h",
        "name": name,
        "y": labels,
        "x": values,
        "marker": {"color": colour},
        "cliponaxis": False,
        "hovertemplate": "%{x:,}",
    }


def _whiskers(estimates: list[tuple[float, list[float]]]) -> dict[str, Any]:
    return {
        "array": [high - value for value, (_, high) in estimates],
        "arrayminus": [value - low for value, (low, _) in estimates],
        "color": INK,
        "thickness": 1,
        "width": 2,
    }


def _axis(title: str, **more: object) -> dict[str, Any]:
    return {"title": {"text": title, "standoff": 8}, **more}


def _figure(data: Sequence[Trace], x_axis: dict[str, Any], y_axis: dict[str, Any], **layout: object) -> Figure:
    axis = {"automargin": True, "fixedrange": True, "gridcolor": "#e8ebef", "zerolinecolor": "#cfd5dc"}
    common = {
        "font": {"family": "system-ui, sans-serif", "size": 12, "color": INK},
        "margin": {"l": 8, "r": 16, "t": 24, "b": 8},
        "legend": {"orientation": "h", "x": 0, "y": 1, "yanchor": "bottom", "traceorder": "normal"},
        "bargap": 0.25,
        "xaxis": axis | x_axis,
        "yaxis": axis | {"ticklabelstandoff": 6} | y_axis,
    }
    return {"data": data, "layout": common | layout}
