"""The default scorer: one calibrated logistic model a label, over a sentence's embedding and its terms."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from zipfile import BadZipFile

import numpy as np
import polars as pl

from memsift.errors import MemsiftError
from memsift.transforms.schemas import LABELS, NEGATIVE_LABELS

FACT = LABELS.index("fact")
# These say what kind of fact a sentence is, so they are fitted on facts alone and scaled by the score for `fact`.
KINDS = [index for index, label in enumerate(LABELS) if label not in (*NEGATIVE_LABELS, "fact")]
DECIMALS = 3


def terms(texts: Sequence[str]) -> pl.DataFrame:
    """The distinct `term`s of each `row`: words, word pairs and marks of shape.

    The embedding knows the topic but hardly who speaks or in what tense, which is what tells a fact from a compliment.
    """
    text = pl.col("text")
    tokens = text.str.to_lowercase().str.replace_all("['’]", "").str.replace_all(r"\d+", "0")
    rows = pl.DataFrame({"text": texts}, schema={"text": pl.String}).with_row_index("row")
    rows = rows.with_columns(term=pl.format("^ {} $", tokens).str.extract_all(r"\w+|[?!^$\[]"))
    singles = rows.select("row", "term").explode("term")
    pair = pl.format("{} {}", "term", pl.col("term").shift(-1))
    pairs = singles.with_columns(term=pair).filter(pl.col("row") == pl.col("row").shift(-1))
    length = rows.select("row", term=pl.format("<length {}>", (pl.col("term").list.len().log(2) * 2).floor()))
    names = rows.select("row", term=pl.format("<names {}>", text.str.count_matches(r"\w \p{Lu}\p{L}").clip(0, 3)))
    return pl.concat([singles, pairs, length, names]).unique(maintain_order=True)


def sigmoid(logits: np.ndarray) -> np.ndarray:
    """The logistic function, in a form that cannot overflow."""
    return np.asarray((1 + np.tanh(logits / 2)) / 2)


@dataclass(frozen=True)
class Head:
    """Weights with one column for each of LABELS, and the name of the encoder whose vectors they read."""

    encoder: str
    vocabulary: np.ndarray
    term_weights: np.ndarray
    vector_weights: np.ndarray
    bias: np.ndarray

    def score(self, texts: Sequence[str], vectors: np.ndarray) -> np.ndarray:
        """One row of label scores for each text and its vector."""
        known = terms(texts).join(pl.DataFrame({"term": self.vocabulary}).with_row_index(), on="term")
        logits = vectors.astype(np.float64) @ self.vector_weights + self.bias
        np.add.at(logits, known["row"].to_numpy(), self.term_weights[known["index"].to_numpy()])
        scores = sigmoid(logits)
        scores[:, KINDS] *= scores[:, [FACT]]
        return scores.round(DECIMALS).astype(np.float32)

    def save(self, path: Path) -> None:
        """Write plain NumPy arrays, whole or not at all."""
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("wb") as file:
            np.savez_compressed(file, labels=LABELS, **vars(self))

    @classmethod
    def load(cls, path: Path) -> "Head":
        """Read what `save` wrote. Nothing is unpickled."""
        try:
            with np.load(path, allow_pickle=False) as saved:
                arrays = {field.name: saved[field.name] for field in fields(cls)}
        except (OSError, ValueError, KeyError, EOFError, TypeError, BadZipFile):
            raise MemsiftError(f"{path} holds no scorer weights. Make them with `memsift train`.") from None
        return cls(**{**arrays, "encoder": str(arrays["encoder"])})
