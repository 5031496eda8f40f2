"""Each rule, score and threshold that decided a message or a memory."""

from typing import Any

import polars as pl

from memsift.recall.details import changes_to
from memsift.recall.lookup import identify
from memsift.settings import Settings, as_built
from memsift.store.snapshot import Snapshot, among
from memsift.transforms.guards.decision import LABEL_GUARDS
from memsift.transforms.guards.rules import rule_trace
from memsift.transforms.outcomes import SENTENCE
from memsift.transforms.schemas import POSITIVE_LABELS, SELECTION, SENTENCES


def explain(store: Snapshot, given_id: str, scope: str | None) -> list[dict[str, Any]]:
    """One entry for each sentence of the message, or each sentence that the memory came from."""
    settings = as_built(store.manifest.settings, Settings())
    table, whole_id = identify(store, given_id, scope)
    if table == "memories":
        wanted = store.read("citations", pl.col("memory_id") == whole_id).select(SENTENCE)
    else:
        wanted = store.read("decisions", pl.col("message_id") == whole_id).select(SENTENCE)
    these = among("message_id", wanted["message_id"])
    # Rules that spot a paste look at the whole message.
    decisions = store.read("decisions", these).sort("sent_at", *SENTENCE)
    rules = rule_trace(decisions.select(*SENTENCES), settings.rules)
    cited = store.read("citations", these).join(
        store.scan("memories").select("memory_id", "text").collect(), on="memory_id"
    )

    entries = []
    for row in decisions.join(wanted, on=SENTENCE, how="semi", maintain_order="left").iter_rows(named=True):
        this = {name: row[name] for name in SENTENCE}
        entries.append(
            {
                **{name: row[name] for name in (*SENTENCE, "speaker", "text", "statement", "outcome", "stage")},
                **{name: row[name] for name in ("reason", "detail", "tier")},
                "gate_enabled": settings.gate.enabled and not row["trusted"],
                "rules": rules.filter(**this).drop(SENTENCE).to_dicts(),
                "checks": _checks(row, settings),
                "labels": {
                    category: {label: _rounded(row[label]) for label in labels}
                    for category, labels in POSITIVE_LABELS.items()
                    if row["score"] is not None
                },
                "selection": _selection(row),
                "memories": [
                    {**memory, "changes": changes_to(store, memory["memory_id"])}
                    for memory in cited.filter(**this).select("memory_id", "text").to_dicts()
                ],
            }
        )
    return entries


def _checks(row: dict[str, Any], settings: Settings) -> list[dict[str, Any]]:
    """Each score that was held to a threshold, in the order that they are tried."""
    judged = row["threshold"] is not None
    limits = [(label, "below", getattr(settings.gate, label)) for label in LABEL_GUARDS if judged]
    if not row["asked_for"]:
        limits.append(("score", "at least", row["threshold"]))
        limits += [
            (name, "at least", getattr(settings.gate, f"min_{name}")) for name in ("storable", "worth") if judged
        ]
    limits.append(("confidence", "at least", settings.extraction.min_confidence))
    return [
        {"name": name, "value": _rounded(row[name]), "must_be": must_be, "threshold": _rounded(threshold)}
        for name, must_be, threshold in limits
        if row[name] is not None and threshold is not None
    ]


def _selection(row: dict[str, Any]) -> dict[str, Any]:
    """What the selector made of the sentence, if it read it."""
    found = {name: row[name] for name in SELECTION if row["worth"] is not None and row[name] is not None}
    return {name: _rounded(value) if isinstance(value, float) else value for name, value in found.items()}


def _rounded(value: float | None) -> float | None:
    return None if value is None else round(value, 4)
