"""The report's charts, as Plotly figures. They are plain dicts, since importing Plotly takes longer than the report."""

from collections.abc import Sequence
from html import escape
from typing import Any

from memsift.reports.contents import SCORE_BINS, Contents
from memsift.reports.figures import Row
from memsift.reports.headlines import main_recall
from memsift.transforms.guards.decision import LABEL_GUARDS, SHORTEST_SHARE

Figure = dict[str, Any]

# Apart for colour-blind readers too. What is stored is always teal.
TEAL, PALE_TEAL, BLUE, ORANGE, PURPLE, GREY, INK = (
    "#0f8b7e", "#8fd0c8", "#3b6fb6", "#e08a1e", "#8b6bb8", "#b4bcc6", "#1d2733"
)  # fmt: skip
STAGE_COLOURS = {None: TEAL, "rules": BLUE, "labels": ORANGE, "extraction": PURPLE}
MODE_COLOURS = {"cheap": TEAL, "heavy": BLUE, "auto": PURPLE}
# Each reason code that comes from a threshold, with the setting that holds it.
THRESHOLDS = {
    "low_score": "gate.min_score",
    **{guard: f"gate.{guard}" for guard in LABEL_GUARDS},
    "low_confidence": "extraction.min_confidence",
}


def charts(contents: Contents) -> dict[str, Figure]:
    """Every chart for which there is something to draw, by name."""
    drawn = {"funnel": _funnel(contents)}
    if contents.types:
        drawn["types"] = _types(contents.types)
    for guard, setting in THRESHOLDS.items():
        if bins := [row for row in contents.scores if row["guard"] == guard]:
            dynamic = guard == "low_score" and contents.settings["gate.dynamic"]
            drawn[f"scores-{guard}"] = _histogram(bins, contents.settings[setting], dynamic=dynamic)
    if run := contents.evaluated:
        drawn["recall"] = _recall(run["evaluation"])
        if any(any(stages.values()) for stages in run["evaluation"]["misses"].values()):
            drawn["misses"] = _misses(run["evaluation"]["misses"])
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
                "past extraction": funnel["kept"],
            },
        ),
        "memories": (TEAL, {"Memories": totals["memories"], "still active": totals["active"]}),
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
    bars = []
    for mode, metrics in evaluation["metrics"].items():
        bar = _columns(mode, metrics, MODE_COLOURS.get(mode, ORANGE))
        spans = [(evaluation["intervals"][mode][name], value) for name, value in metrics.items()]
        bar["error_y"] = {
            "array": [high - value for (_, high), value in spans],
            "arrayminus": [value - low for (low, _), value in spans],
            "color": INK,
            "thickness": 1,
        }
        bars.append(bar)
    bars.append(_columns("keep everything", evaluation["baseline"], GREY))
    return _figure(bars, {}, {"range": [0, 1.02]})


def _misses(misses: dict[str, dict[str, int]]) -> Figure:
    bars = [
        _bars(
            mode, [stage.replace("_", " ") for stage in stages], list(stages.values()), MODE_COLOURS.get(mode, ORANGE)
        )
        | {"texttemplate": "%{x:,}", "textposition": "outside"}
        for mode, stages in misses.items()
    ]
    return _figure(bars, _axis("pieces of evidence missed"), {"categoryorder": "total ascending"})


def _pareto(points: list[dict[str, Any]]) -> Figure:
    def dots(name: str, chosen: list[dict[str, Any]], mode: str, **marker: object) -> dict[str, Any]:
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
    return _figure(traces, _axis("stored share", tickformat=".0%"), _axis("estimated recall"))


def _trends(contents: Contents) -> dict[str, Figure]:
    runs = contents.runs

    def line(name: str, values: Sequence[float | None], colour: str) -> dict[str, Any]:
        return {
            "name": name,
            "mode": "lines+markers" if len(runs) < 60 else "lines",
            "x": [run["time"] for run in runs],
            "y": values,
            "connectgaps": True,
            "line": {"color": colour, "width": 2},
        }

    def trend(*lines: dict[str, Any], style: str) -> Figure:
        return _figure(
            lines, {"type": "date", "nticks": 5}, {"rangemode": "tozero", "tickformat": style}, showlegend=True
        )

    shares = [line("stored share", [run["stored_share"] for run in runs], TEAL)]
    if contents.evaluated:
        name = main_recall(contents.evaluated["evaluation"])[0]
        recalls = [dict([main_recall(run["evaluation"])]).get(name) if run["evaluation"] else None for run in runs]
        shares.append(line(name, recalls, ORANGE) | {"mode": "lines+markers"})
    return {
        "trend-size": trend(
            line("messages", [run["messages"] for run in runs], GREY),
            line("active memories", [run["active"] for run in runs], TEAL),
            style=",d",
        ),
        "trend-quality": trend(*shares, style=".0%"),
        "trend-time": trend(line("seconds", [sum(run["seconds"].values()) for run in runs], BLUE), style=""),
    }


def _bars(name: str, labels: Sequence[str], values: Sequence[int], colour: str) -> dict[str, Any]:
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


def _columns(name: str, metrics: dict[str, float], colour: str) -> dict[str, Any]:
    return {
        "type": "bar",
        "name": name,
        "x": list(metrics),
        "y": list(metrics.values()),
        "marker": {"color": colour},
        "hovertemplate": "%{y:.3f}",
    }


def _axis(title: str, **more: object) -> dict[str, Any]:
    return {"title": {"text": title, "standoff": 8}, **more}


def _figure(data: Sequence[dict[str, Any]], x_axis: dict[str, Any], y_axis: dict[str, Any], **layout: object) -> Figure:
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
