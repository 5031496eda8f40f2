"""Fitting the head from labelled examples."""

import numpy as np
import polars as pl
from scipy import sparse
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold, cross_val_predict

from memsift import data
from memsift.models.head import KINDS, Head, terms
from memsift.transforms.schemas import LABELS

FOLDS = 5
TERM_SCALE = 0.15
STRENGTH = 10.0


def shipped_examples() -> pl.DataFrame:
    """The packaged examples, as `text`, `keep` and `labels`."""
    files = sorted((data.ROOT / "examples").glob("*.tsv"))
    rows = pl.concat(pl.read_csv(file, separator="\t", quote_char=None, infer_schema=False) for file in files)
    labels = pl.col("labels").str.split(" ").list.filter(pl.element() != "none")
    return rows.select("text", keep=labels.list.contains("fact"), labels=labels)


def fit(examples: pl.DataFrame, vectors: np.ndarray, encoder: str) -> Head:
    """Fit a head on examples and their vectors."""
    found = terms(examples["text"].to_list())
    vocabulary = found.group_by("term").len().filter(pl.col("len") >= 2).sort("term").with_row_index()
    found = found.join(vocabulary, on="term")
    counts = sparse.csr_matrix(
        (np.full(found.height, TERM_SCALE), (found["row"].to_numpy(), found["index"].to_numpy())),
        shape=(examples.height, vocabulary.height),
    )
    features = sparse.hstack([sparse.csr_matrix(vectors), counts]).tocsr()
    weights = np.zeros((features.shape[1] + 1, len(LABELS)), np.float32)
    for index, label in enumerate(LABELS):
        rows = examples["keep"].to_numpy() if index in KINDS else np.ones(examples.height, bool)
        target = examples["labels"].list.contains(label).to_numpy()[rows]
        model = LogisticRegression(C=STRENGTH, solver="liblinear")
        logits = cross_val_predict(
            model,
            features[rows],
            target,
            cv=StratifiedKFold(FOLDS, shuffle=True, random_state=0),
            method="decision_function",
        )
        platt = LogisticRegression(C=100).fit(logits[:, None], target)
        model.fit(features[rows], target)
        weights[:, index] = np.append(model.coef_[0], model.intercept_) * platt.coef_[0, 0]
        weights[-1, index] += platt.intercept_[0]
    width = vectors.shape[1]
    return Head(
        encoder, np.array(vocabulary["term"].to_list()), weights[width:-1] * TERM_SCALE, weights[:width], weights[-1]
    )
