"""Fitting the head from labelled examples, and judging it on examples that it has not seen.

Examples are frames of `text`, `keep`, `labels` (null where only `keep` is known) and `weight`.
"""

from collections.abc import Collection
from pathlib import Path

import numpy as np
import polars as pl
from scipy import sparse
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold

from memsift import data
from memsift.errors import MemsiftError
from memsift.models.head import CUES, FACT, FACT_KINDS, Head, cues, loss_cost, terms
from memsift.models.label_file import read_labels
from memsift.transforms.guards.decision import GateOptions, decide
from memsift.transforms.guards.language import is_english
from memsift.transforms.schemas import LABELS, NEGATIVE_LABELS
from memsift.transforms.secrets import SecretOptions, held_secret

FOLDS = 5
# Inverse regularisation, and the size of a term and of a cue beside a unit vector. Chosen by held-out log loss.
STRENGTH, TERM_SCALE, CUE_SCALE = 3.0, 0.25, 0.3
MIN_TERM_COUNT = 2
TEAM_WEIGHT = 3.0
NEVER = -20.0  # the log-odds of a label that has too few examples to fit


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
    # The team has already decided what it can afford to lose, so its junk must outweigh the benefit of the doubt.
    weight = TEAM_WEIGHT * np.where(team["keep"], 1, loss_cost(team["text"].to_list(), np.zeros(team.height)))
    own = team.select("text", "keep", "labels", weight=weight)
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


def held_out_scores(examples: pl.DataFrame, vectors: np.ndarray, first: int) -> np.ndarray:
    """The scores of the `first` examples, each from a head that was fitted without it. Kinds of fact score 0."""
    scores = np.zeros((first, len(LABELS)), np.float32)
    for _, held in _folds(examples["keep"].head(first).to_numpy()):
        seen = np.setdiff1d(np.arange(examples.height), held)
        head = fit(examples[seen], vectors[seen], "", labels=["fact", *NEGATIVE_LABELS])
        scores[held] = head.score(examples["text"].gather(held).to_list(), vectors[held])
    return scores


def quality(labelled: pl.DataFrame, scores: np.ndarray, gate: GateOptions) -> tuple[float, ...]:
    """The shares of facts kept and of junk rejected when the label guards decide by the given scores."""
    no_verdict = pl.lit(None, pl.String)
    scored = labelled.select("keep", statement="text").hstack(pl.DataFrame(scores, LABELS, orient="row"))
    scored = scored.with_columns(english=True, trusted=False, repetition=0.0, reason=no_verdict, detail=no_verdict)
    kept, keep = pl.col("reason").is_null(), pl.col("keep")
    decided = decide(scored, gate.model_copy(update={"enabled": True}))
    return decided.select(facts_kept=kept.filter(keep).mean(), junk_rejected=(~kept).filter(~keep).mean()).row(0)


def _target(index: int) -> pl.Expr:
    """Whether a label applies. Null for an example that says nothing about it."""
    if index == FACT:
        return pl.col("keep")
    return pl.when(pl.col("keep") == (index in FACT_KINDS)).then(pl.col("labels").list.contains(LABELS[index]))


def _folds(target: np.ndarray) -> list[tuple[np.ndarray, np.ndarray]]:
    return list(StratifiedKFold(FOLDS, shuffle=True, random_state=0).split(target, target))


def _calibrated(features: sparse.csr_matrix, target: np.ndarray, weight: np.ndarray) -> np.ndarray:
    """Coefficients and then the intercept of a logistic model, with Platt scaling on held-out folds multiplied in."""
    model = LogisticRegression(C=STRENGTH, solver="liblinear", random_state=0)
    unseen = np.zeros((len(target), 1))
    for seen, held in _folds(target):
        unseen[held, 0] = model.fit(features[seen], target[seen], weight[seen]).decision_function(features[held])
    platt = LogisticRegression(C=100).fit(unseen, target)
    model.fit(features, target, weight)
    slope = platt.coef_[0, 0]
    return np.append(slope * model.coef_[0], slope * model.intercept_ + platt.intercept_)
