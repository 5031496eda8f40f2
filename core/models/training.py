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
from sklearn.model_selection import StratifiedKFold, cross_val_predict
from sklearn.svm import SVC

from memsift import data
from memsift.errors import MemsiftError
from memsift.models.head import CUES, FACT, FACT_KINDS, Head, cues, nearness, points, terms
from memsift.models.label_file import read_labels
from memsift.transforms.guards.decision import GateOptions, decide
from memsift.transforms.guards.language import is_english
from memsift.transforms.schemas import LABELS, NEGATIVE_LABELS
from memsift.transforms.secrets.masking import SecretOptions, held_secret

FOLDS = 5
# Inverse regularisation, and the size of a term and of a cue beside a unit vector. Chosen by held-out log loss.
STRENGTH, TERM_SCALE, CUE_SCALE = 3.0, 0.25, 0.3
# What a shared term adds to the nearness of two examples, chosen likewise.
TERM_NEARNESS = 0.01
MOST_COMPARED = 10_000  # examples; comparing each with each takes memory by the square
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
    files = sorted((data.ROOT / "examples" / "labels").glob("*.tsv"))
    rows = pl.concat(read_labels(file).select("text", "keep", "labels") for file in files)
    return rows.unique("text", keep="first", maintain_order=True).with_columns(weight=1.0)


def team_labels(path: Path, secrets: SecretOptions) -> pl.DataFrame:
    """The rows of a label file that the head would judge, each text once with its last verdict."""
    rows = (
        read_labels(path, secrets).drop_nulls("keep").filter(is_english(pl.col("text")), ~held_secret(pl.col("text")))
    )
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
    """Fit a head on examples and their vectors. It scores `fact`, and 0 for what else is not among `labels`."""
    texts = examples["text"].to_list()
    found = terms(texts)
    vocabulary = found.group_by("term").len().filter(pl.col("len") >= MIN_TERM_COUNT).sort("term").with_row_index()
    cells = found.join(vocabulary, on="term").select("row", "index").to_numpy().T
    present = sparse.csr_matrix((np.ones(cells.shape[1]), tuple(cells)), shape=(len(texts), vocabulary.height))
    dense = sparse.csr_matrix(np.hstack([cues(texts) * CUE_SCALE, vectors]))
    features = sparse.hstack([present * TERM_SCALE, dense], format="csr")

    weights = np.zeros((features.shape[1] + 1, len(LABELS)), np.float32)
    weights[-1] = NEVER
    for index in sorted({*map(LABELS.index, labels)} - {FACT}):
        known = examples.with_row_index().with_columns(target=_target(index)).drop_nulls("target")
        target = known["target"].to_numpy()
        if np.bincount(target, minlength=2).min() >= FOLDS:
            weights[:, index] = _fit_kind(features[known["index"].to_numpy()], target, known["weight"].to_numpy())
    by_term, by_cue, by_vector, bias = np.split(weights, [vocabulary.height, vocabulary.height + len(CUES), -1])
    by_term, by_cue = by_term * TERM_SCALE, by_cue * CUE_SCALE

    located = points(texts, vectors)
    support, by_landmark, bias[0, FACT] = _fit_fact(examples, located, present)
    by_term[:, FACT] = TERM_NEARNESS * by_landmark @ present[support]
    known_terms = np.array(vocabulary["term"].to_list())
    return Head(encoder, known_terms, by_term, by_cue, by_vector, bias[0], located[support], by_landmark)


def held_out(examples: pl.DataFrame, vectors: np.ndarray, first: int, gate: GateOptions) -> dict[float, Quality]:
    """The quality at each leniency on the `first` examples, each judged by a head that was fitted without it."""
    scores = np.zeros((len(LENIENCIES), first, len(LABELS)), np.float32)
    for _, held in _folds(examples["keep"].head(first).to_numpy()):
        seen = np.setdiff1d(np.arange(examples.height), held)
        # The kinds of fact hardly ever change an outcome, and fitting them takes most of the time.
        head = fit(examples[seen], vectors[seen], "", labels=NEGATIVE_LABELS)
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
        statement=labelled["text"],
        english=True,
        trusted=False,
        asked_for=False,
        repetition=0.0,
        reason=no_verdict,
        detail=no_verdict,
    )
    kept = decide(scored, gate.model_copy(update={"enabled": True}))["reason"].is_null().to_numpy()
    keep = labelled["keep"].to_numpy()
    return Quality(float(kept[keep].mean()), float(1 - kept[~keep].mean()))


def _target(index: int) -> pl.Expr:
    """Whether a kind of fact or of junk applies. Null for an example that says nothing about it."""
    return pl.when(pl.col("keep") == (index in FACT_KINDS)).then(pl.col("labels").list.contains(LABELS[index]))


def _folds(target: np.ndarray) -> list[tuple[np.ndarray, np.ndarray]]:
    return list(StratifiedKFold(FOLDS, shuffle=True, random_state=0).split(target, target))


def _fit_kind(features: sparse.csr_matrix, target: np.ndarray, weight: np.ndarray) -> np.ndarray:
    """Coefficients and then the intercept of a calibrated logistic model."""
    model = LogisticRegression(C=STRENGTH, solver="liblinear", tol=1e-3, random_state=0)
    slope, intercept = _calibrate(model, features, target, weight)
    return np.append(slope * model.coef_[0], intercept)


def _fit_fact(
    examples: pl.DataFrame, located: np.ndarray, present: sparse.csr_matrix
) -> tuple[np.ndarray, np.ndarray, float]:
    """A calibrated support vector machine: the rows of its support vectors, their weights and the intercept."""
    rows = np.sort(np.random.default_rng(0).permutation(examples.height)[:MOST_COMPARED])
    kernel = nearness(located[rows], located[rows])
    kernel += (TERM_NEARNESS * present[rows] @ present[rows].T).toarray()
    model = SVC(C=STRENGTH, kernel="precomputed")
    slope, intercept = _calibrate(model, kernel, examples["keep"].to_numpy()[rows], examples["weight"].to_numpy()[rows])
    return rows[model.support_], (slope * model.dual_coef_[0]).astype(np.float32), intercept


def _calibrate(
    model: LogisticRegression | SVC, features: np.ndarray | sparse.csr_matrix, target: np.ndarray, weight: np.ndarray
) -> tuple[float, float]:
    """Fit the model. Platt scaling on held-out folds gives a factor for its coefficients, and its new intercept."""
    unseen = cross_val_predict(
        model, features, target, cv=_folds(target), method="decision_function", params={"sample_weight": weight}
    )
    platt = LogisticRegression(C=100).fit(unseen[:, None], target)
    model.fit(features, target, weight)
    slope = platt.coef_[0, 0]
    return slope, slope * model.intercept_[0] + platt.intercept_[0]
