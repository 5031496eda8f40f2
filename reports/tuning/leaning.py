"""Fitting a team's leaning on its labels, with each sentence scored in its own context where the store has it."""

from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl

from memsift.models.leaning import FOLDS, centred, fit_leaning
from memsift.reports.evaluation.labels import as_messages, match_labels
from memsift.settings import Settings, as_built, changed
from memsift.stages.guard import guard
from memsift.stages.score import embed, score
from memsift.stages.split import split
from memsift.store.snapshot import Snapshot, among
from memsift.transforms.outcomes import SENTENCE

LABEL_OF = {"worth": "lasting", "storable": "keep"}


@dataclass(frozen=True)
class Fitted:
    """One score's weights, and which of its labelled sentences reach the threshold without and with them."""

    weights: np.ndarray
    target: np.ndarray
    before: np.ndarray
    after: np.ndarray  # each by weights that were fitted without it


def fit_leanings(store: Snapshot | None, labels: pl.DataFrame, settings: Settings) -> dict[str, Fitted]:
    """For each score that has at least FOLDS different labelled sentences of either kind."""
    rows, vectors = _scored(store, labels, settings)
    fitted = {}
    for name, label in LABEL_OF.items():
        known = rows.with_row_index().drop_nulls([name, label]).unique(["statement", label], keep="last").sort("index")
        target, scores = known[label].to_numpy().astype(bool), known[name].to_numpy()
        if np.bincount(target, minlength=2).min() >= FOLDS:
            weights, unseen = fit_leaning(scores, vectors[known["index"].to_numpy()], target)
            least = np.float32(getattr(settings.gate, f"min_{name}"))
            if name == "worth":
                weights, unseen = centred(weights, unseen, settings.gate.min_worth)
            fitted[name] = Fitted(weights, target, scores >= least, unseen >= least)
    return fitted


def _scored(store: Snapshot | None, labels: pl.DataFrame, settings: Settings) -> tuple[pl.DataFrame, np.ndarray]:
    """The labelled sentences with the selector's own scores, whatever leaning the store was built with."""
    reading = as_built(store.manifest.settings, settings) if store else settings
    reading = changed(reading.model_copy(update={"scorer": Settings().scorer}), {"gate.enabled": True})
    columns, found = ("statement", *LABEL_OF, *LABEL_OF.values()), []

    def read(root: Path, messages: pl.DataFrame) -> pl.DataFrame:
        scored = score(root, guard(split(messages, reading), reading), reading)
        return scored.filter(pl.col("rule_reason").is_null(), ~pl.col("continues"))

    with TemporaryDirectory(prefix="memsift-") as cache:
        if store:
            said = store.scan("decisions").filter(pl.col("role") == "user", ~pl.col("continues"))
            matched, labels = match_labels(said.select(*SENTENCE, "part_id", "statement").collect(), labels)
            matched = matched.filter(pl.any_horizontal(pl.col(*LABEL_OF.values()).is_not_null()))
            if matched.height:
                parts = store.read("messages", among("part_id", matched["part_id"].unique()))
                scored = read(store.root, parts.sort("part_id", "position"))
                found.append(scored.join(matched, on=SENTENCE).sort(SENTENCE).select(columns))
        if labels.height:  # a text's label is that of its longest sentence
            messages = as_messages(labels)
            scored = read(Path(cache), messages).sort(pl.col("text").str.len_chars(), "sentence")
            scored = scored.unique("message_id", keep="last").join(messages, on="message_id")
            found.append(scored.sort("message_id").select(columns))
        rows = pl.concat(found)
        return rows, embed(Path(cache), rows["statement"], settings.encoder)
