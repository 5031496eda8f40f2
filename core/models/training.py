"""Fitting the head from labelled examples, and judging it on examples that it has not seen.

Examples are frames of `text`, `keep`, `labels` (null where only `keep` is known) and `weight`.
"""

from collections.abc import Collection
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl
from scipy import sparse
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold

from memsift import data
from memsift.errors import MemsiftError
from memsift.models.head import CUES, FACT, FACT_KINDS, Head, cues, terms
from memsift.models.label_file import read_labels
from memsift.transforms.guards.decision import GateOptions, decide
from memsift.transforms.guards.language import is_english
from memsift.transforms.schemas import LABELS, NEGATIVE_LABELS
from memsift.transforms.secrets import SecretOptions, held_secret

FOLDS = 5
# Inverse regularisation, and the size of a term and of a cue beside a unit vector. Chosen by held-out log loss.
STRENGTH, TERM_SCALE, CUE_SCALE = 3.0, 0.25, 0.3
MIN_TERM_COUNT = 2
TEAM_WEIGHT = 10.0
LENIENCIES = (1.0, 0.75, 0.5, 0.25, 0.0)
NEVER = -20.0  # the log-odds of a label that has too few examples to fit


class Quality(NamedTuple):
    """Two shares from 0 to 1."""

    facts_kept: float
    junk_rejected: float


def shipped_examples() -> pl.DataFrame:
    """The packaged examples."""
    files = sorted((data.ROOT / "examples").glob("*.tsv"))
    rows = pl.concat(read_labels(file).select("text", "keep", "labels") for file in files)
    return rows.unique("text", keep="first", maintain_order=True).with_columns(weight=1.0)


def team_labels(path: Path, secrets: SecretOptions) -> pl.DataFrame:
    """The rows of a label file that the head would judge, each text once with its last verdict."""
    rows = read_labels(path, secrets).filter(is_english(pl.col("text")), ~held_secret(pl.col("text")))
    rows = rows.unique("text", keep="last", maintain_order=True)
    dropped, kept = np.bincount(rows["keep"], minlength=2)
    if min(kept, dropped) < FOLDS:
        raise MemsiftError(
            f"{path} has {kept} different English texts to keep and {dropped} to drop. Label at least {FOLDS} of each."
        )
    return rows


def with_team(shipped: pl.DataFrame, team: pl.DataFrame) -> pl.DataFrame:
    """A team's labels, then the shipped examples that they do not overrule."""
    own = team.select("text", "keep", "labels", weight=TEAM_WEIGHT)
    return pl.concat([own, shipped.join(own, on="text", how="anti", maintain_order="left")])


def fit(examples: pl.DataFrame, vectors: np.ndarray, encoder: str, labels: Collection[str] = LABELS) -> Head:
    """Fit a head on examples and their vectors. It scores 0 for what is not among `labels`."""
    texts = examples["text"].to_list()
    found = terms(texts)
    vocabulary = found.group_by("term").len().filter(pl.col("len") >= MIN_TERM_COUNT).sort("term").with_row_index()
    cells = found.join(vocabulary, on="term").select("row", "index").to_numpy().T
    present = sparse.csr_matrix((np.ones(cells.shape[1]), tuple(cells)), shape=(len(texts), vocabulary.height))
    dense = sparse.csr_matrix(np.hstack([cues(texts) * CUE_SCALE, vectors]))
    features = sparse.hstack([present * TERM_SCALE, dense], format="csr")

    weights = np.zeros((features.shape[1] + 1, len(LABELS)), np.float32)
    weights[-1] = NEVER
    for index in map(LABELS.index, labels):
        known = examples.with_row_index().with_columns(target=_target(index)).drop_nulls("target")
        target = known["target"].to_numpy()
        if np.bincount(target, minlength=2).min() >= FOLDS:
            weights[:, index] = _calibrated(features[known["index"].to_numpy()], target, known["weight"].to_numpy())
    by_term, by_cue, by_vector, bias = np.split(weights, [vocabulary.height, vocabulary.height + len(CUES), -1])
    return Head(
        encoder, np.array(vocabulary["term"].to_list()), by_term * TERM_SCALE, by_cue * CUE_SCALE, by_vector, bias[0]
    )


def held_out(examples: pl.DataFrame, vectors: np.ndarray, first: int, gate: GateOptions) -> dict[float, Quality]:
    """The quality at each leniency on the `first` examples, each judged by a head that was fitted without it."""
    scores = np.zeros((len(LENIENCIES), first, len(LABELS)), np.float32)
    for _, held in _folds(examples["keep"].head(first).to_numpy()):
        seen = np.setdiff1d(np.arange(examples.height), held)
        # The kinds of fact hardly ever change an outcome, and fitting them takes most of the time.
        head = fit(examples[seen], vectors[seen], "", labels=["fact", *NEGATIVE_LABELS])
        texts = examples["text"].gather(held).to_list()
        scores[:, held] = [replace(head, leniency=leniency).score(texts, vectors[held]) for leniency in LENIENCIES]
    return {leniency: quality(examples.head(first), scores[at], gate) for at, leniency in enumerate(LENIENCIES)}


def best_leniency(qualities: dict[float, Quality]) -> float:
    """The leniency that agrees best with the labels, where facts count double. A tie goes to the more lenient."""
    return max(qualities, key=lambda at: (2 * qualities[at].facts_kept + qualities[at].junk_rejected, at))


def quality(labelled: pl.DataFrame, scores: np.ndarray, gate: GateOptions) -> Quality:
    """How well the label guards agree with `keep` when they decide by the given scores."""
    no_verdict = pl.lit(None, pl.String)
    scored = pl.DataFrame(scores, LABELS, orient="row").with_columns(
        statement=labelled["text"], english=True, trusted=False, repetition=0.0, reason=no_verdict, detail=no_verdict
    )
    kept = decide(scored, gate.model_copy(update={"enabled": True}))["reason"].is_null().to_numpy()
    keep = labelled["keep"].to_numpy()
    return Quality(float(kept[keep].mean()), float(1 - kept[~keep].mean()))


def _target(index: int) -> pl.Expr:
    """Whether a label applies. Null for an example that says nothing about it."""
    if index == FACT:
        return pl.col("keep")
    return pl.when(pl.col("keep") == (index in FACT_KINDS)).then(pl.col("labels").list.contains(LABELS[index]))


def _folds(target: np.ndarray) -> list[tuple[np.ndarray, np.ndarray]]:
    return list(StratifiedKFold(FOLDS, shuffle=True, random_state=0).split(target, target))


def _calibrated(features: sparse.csr_matrix, target: np.ndarray, weight: np.ndarray) -> np.ndarray:
    """Coefficients and then the intercept of a logistic model, with Platt scaling on held-out folds multiplied in."""
    model = LogisticRegression(C=STRENGTH, solver="liblinear", tol=1e-3, random_state=0)
    unseen = np.zeros((len(target), 1))
    for seen, held in _folds(target):
        unseen[held, 0] = model.fit(features[seen], target[seen], weight[seen]).decision_function(features[held])
    platt = LogisticRegression(C=100).fit(unseen, target)
    model.fit(features, target, weight)
    slope = platt.coef_[0, 0]
    return np.append(slope * model.coef_[0], slope * model.intercept_ + platt.intercept_)
