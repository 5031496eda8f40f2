"""The default scorer: one calibrated model a label, over a sentence's embedding and its wording.

The embedding knows the topic, but hardly who speaks or in what tense, and that is what tells a fact from a compliment.
No straight line tells them apart well, so `fact` also counts how near a sentence lies to the examples at the border.
"""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from zipfile import BadZipFile

import numpy as np
import polars as pl

from memsift.errors import MemsiftError
from memsift.transforms.schemas import LABELS, NEGATIVE_LABELS

# `fact` says whether a sentence is worth remembering. The other labels say what kind of fact or of junk it is.
FACT = LABELS.index("fact")
JUNK_KINDS = [LABELS.index(label) for label in NEGATIVE_LABELS]
FACT_KINDS = [index for index in range(len(LABELS)) if index not in (FACT, *JUNK_KINDS)]
# A lost fact costs 3 pieces of stored junk at 20 characters, 23 at 30, and 173 from 45.
LEAST_COST, COST_POWER, COSTLY_LENGTHS = 3, 5, (20, 45)
# What people say of themselves is what a memory is for. "We" is left out: maxims are full of it.
OF_ONESELF, COST_OF_ONESELF = r"(?i)\b(?:i|im|ive|my|mine)\b", 3
# A category is the mean of two labels, so a kind that barely applies would drag a sure fact under the threshold.
LIKELY_KIND_FLOOR = 0.8
DECIMALS = 3
CUE_DISTANCE = 0.25  # the size of a cue beside a unit vector, in measuring nearness
ROWS_AT_ONCE = 1024  # bounds the table of distances

CUES = {
    "words": r"\w+",
    "long words": r"\p{L}{7,}",
    "first person": r"(?i)\b(?:i|im|ive|me|my|we|our)\b",
    "second person": r"(?i)\b(?:you|your|u|ur)\b",
    "names": r"\w \p{Lu}\p{L}",
    "numbers": r"\d+",
    "past tense": r"(?i)\w{2}ed\b",
    "opens with the speaker": r"(?i)^(?:i|my|we)\b",
    "ends as a question": r"\?\s*$",
}


def cues(texts: Sequence[str]) -> np.ndarray:
    """The damped count of each of CUES in each text."""
    column = pl.Series(texts, dtype=pl.String)
    return np.column_stack([column.str.count_matches(cue).log1p().to_numpy() for cue in CUES.values()])


def terms(texts: Sequence[str]) -> pl.DataFrame:
    """The distinct words and word pairs of each text, as `row` and `term`. `^` and `$` stand for its ends."""
    plain = pl.col("text").str.to_lowercase().str.replace_all("['’^$]", "").str.replace_all(r"\d+", "0")
    rows = pl.DataFrame({"text": texts}, schema={"text": pl.String}).with_row_index("row")
    singles = rows.select("row", term=pl.format("^ {} $", plain).str.extract_all(r"\w+|[?!^$\[]")).explode("term")
    pair = pl.format("{} {}", "term", pl.col("term").shift(-1))
    pairs = singles.with_columns(term=pair).filter(pl.col("row") == pl.col("row").shift(-1))
    return pl.concat([singles, pairs]).unique(maintain_order=True)


def points(texts: Sequence[str], vectors: np.ndarray) -> np.ndarray:
    """Where each text lies, by its cues and its meaning. Half precision halves a saved head."""
    return np.hstack([cues(texts) * CUE_DISTANCE, vectors]).astype(np.float16)


def nearness(these: np.ndarray, those: np.ndarray) -> np.ndarray:
    """The Gaussian kernel between two sets of points: 1 for the same point, and falling towards 0."""
    these, those = these.astype(np.float64), those.astype(np.float64)
    return np.asarray(np.exp(2 * these @ those.T - (these**2).sum(axis=1)[:, None] - (those**2).sum(axis=1)))


def loss_cost(texts: Sequence[str], social: np.ndarray) -> np.ndarray:
    """How many times worse it is to lose each text, if it is a fact, than to store it, if it is junk.

    A longer sentence has more to lose. If it reads as `social` (from 0 to 1), up to half of that goes on courtesy.
    """
    length = np.clip([len(text) for text in texts], *COSTLY_LENGTHS) / COSTLY_LENGTHS[0]
    of_oneself = pl.Series(texts, dtype=pl.String).str.contains(OF_ONESELF).to_numpy()
    return np.asarray(LEAST_COST * COST_OF_ONESELF**of_oneself * length ** (COST_POWER * (1 - social / 2)))


@dataclass(frozen=True)
class Head:
    """Weights with one column for each of LABELS, and the name of the encoder whose vectors they read."""

    encoder: str
    vocabulary: np.ndarray
    term_weights: np.ndarray
    cue_weights: np.ndarray
    vector_weights: np.ndarray
    bias: np.ndarray
    landmarks: np.ndarray  # the `points` of the support vectors of `fact`
    landmark_weights: np.ndarray  # one for each, and for `fact` alone
    leniency: float = 1.0  # how much of `loss_cost` applies; a team's labels may ask for less
    # A team's corrections to the selector's scores, for `models.leaning`. A head without labels has none.
    worth_weights: np.ndarray | None = None
    storable_weights: np.ndarray | None = None

    def logits(self, texts: Sequence[str], vectors: np.ndarray) -> np.ndarray:
        """Calibrated log-odds: of `fact`, and of each other label given that the text is a fact or junk."""
        logits = vectors.astype(np.float64) @ self.vector_weights + cues(texts) @ self.cue_weights + self.bias
        vocabulary = pl.DataFrame({"term": self.vocabulary}).with_row_index()
        known = terms(texts).join(vocabulary, on="term", maintain_order="left")
        np.add.at(logits, known["row"].to_numpy(), self.term_weights[known["index"].to_numpy()])
        located = points(texts, vectors)
        for start in range(0, len(texts), ROWS_AT_ONCE):
            rows = slice(start, start + ROWS_AT_ONCE)
            logits[rows, FACT] += nearness(located[rows], self.landmarks) @ self.landmark_weights
        return np.asarray(logits)

    def score(self, texts: Sequence[str], vectors: np.ndarray) -> np.ndarray:
        """One row of label scores for each text and its vector.

        Positive labels get the benefit of the doubt: the odds of `fact` are multiplied by `loss_cost`. Negative labels
        stay plain probabilities.
        """
        logits = self.logits(texts, vectors)
        scores = _sigmoid(logits)
        cost = loss_cost(texts, social=scores[:, JUNK_KINDS].sum(axis=1).clip(max=1))
        scores[:, JUNK_KINDS] *= 1 - scores[:, [FACT]]
        scores[:, FACT] = _sigmoid(logits[:, FACT] + self.leniency * np.log(cost))
        kinds = scores[:, FACT_KINDS]
        scores[:, FACT_KINDS] = scores[:, [FACT]] * np.where(kinds < 0.5, kinds, kinds.clip(min=LIKELY_KIND_FLOOR))
        return scores.round(DECIMALS).astype(np.float32)

    def save(self, path: Path) -> None:
        """Write plain NumPy arrays, whole or not at all."""
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            with TemporaryDirectory(dir=path.parent) as scratch:
                draft = Path(scratch, "weights.npz")
                arrays = {name: value for name, value in vars(self).items() if value is not None}
                np.savez_compressed(draft, labels=LABELS, cues=list(CUES), **arrays)
                draft.replace(path)
        except OSError as error:
            raise MemsiftError(f"Cannot write {path}: {error.strerror}. Choose another place.") from None

    @classmethod
    def load(cls, path: Path) -> "Head":
        """Read what `save` wrote. Nothing is unpickled."""
        try:
            with np.load(path, allow_pickle=False) as saved:
                names = [field.name for field in fields(cls) if field.default is not None or field.name in saved]
                arrays: dict[str, Any] = {name: saved[name] for name in names}
                current = tuple(saved["labels"]) == LABELS and list(saved["cues"]) == list(CUES)
        except (OSError, ValueError, KeyError, EOFError, TypeError, BadZipFile):
            raise MemsiftError(f"{path} holds no scorer weights. Make them with `memsift train`.") from None
        if not current:
            raise MemsiftError(f"{path} was made by another version of memsift. Run `memsift train` again.")
        return cls(**{name: array if array.ndim else array.item() for name, array in arrays.items()})


def _sigmoid(logits: np.ndarray) -> np.ndarray:
    """The logistic function, in a form that cannot overflow."""
    return np.asarray((1 + np.tanh(logits / 2)) / 2)
