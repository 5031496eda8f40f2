"""Choosing and loading the model that gives each sentence its label scores."""

import hashlib
import os
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Literal, Protocol

import numpy as np
from pydantic import field_validator

from memsift import data
from memsift.errors import MemsiftError
from memsift.models.encoder import EncoderOptions
from memsift.models.head import Head
from memsift.models.hub import ModelName, located
from memsift.transforms.options import Options
from memsift.transforms.schemas import LABELS

SHIPPED_HEAD = data.ROOT / "weights" / "head.npz"


class ScorerOptions(Options):
    """The model that scores labels."""

    backend: Literal["head", "nli"] = "head"
    """`head` is fitted on examples and fast; `nli` is zero-shot, and hundreds of times slower."""
    head: Path | None = None
    """Weights written by `memsift train`, in place of the shipped ones."""
    nli_model: ModelName = "cross-encoder/nli-deberta-v3-xsmall"
    """The cross-encoder of the `nli` backend."""
    nli_labels: tuple[str, ...] = ()
    """The labels that the `nli` backend scores, leaving the rest to the head. Empty means all."""

    @field_validator("head")
    @classmethod
    def _absolute(cls, head: Path | None) -> Path | None:
        """A store records the path, and is used from other directories."""
        return head and Path(os.path.expanduser(head)).absolute()  # noqa: PTH111  Path's raises for an unknown user

    @field_validator("nli_labels")
    @classmethod
    def _known(cls, labels: tuple[str, ...]) -> tuple[str, ...]:
        if not set(labels) <= set(LABELS):
            raise ValueError(f"choose from {', '.join(LABELS)}")
        return labels


class Scorer(Protocol):
    """Scores sentences, each by itself."""

    def score(self, texts: Sequence[str], vectors: np.ndarray) -> np.ndarray:
        """A float32 row for each text and its vector, with a score from 0 to 1 for each of LABELS."""


def scorer_identity(options: ScorerOptions) -> str:
    """A name under which scores can be cached, together with the encoder's. It loads no model."""
    path = options.head or SHIPPED_HEAD
    try:
        head = f"head-{hashlib.sha256(path.read_bytes()).hexdigest()[:16]}"
    except OSError as error:
        raise MemsiftError(f"Cannot read {path}: {error.strerror}. Check the setting scorer.head.") from None
    if options.backend == "head":
        return head
    return f"{head}+{options.nli_model}:{','.join(sorted(options.nli_labels or LABELS))}"


def load_scorer(options: ScorerOptions, encoder_options: EncoderOptions) -> Scorer:
    """The scorer that the settings choose, for vectors of the given encoder."""
    if options.backend == "head":
        return load_head(options.head, encoder_options)
    from memsift.models.nli import NliScorer

    if not options.nli_labels:
        return NliScorer(options.nli_model)
    return NliScorer(options.nli_model, options.nli_labels, rest=load_head(options.head, encoder_options))


@cache
def _shipped_head() -> Head:
    return Head.load(SHIPPED_HEAD)


def load_head(own: Path | None, encoder: EncoderOptions) -> Head:
    """A team's own head or the shipped one, for vectors of the given encoder."""
    head = Head.load(own) if own else _shipped_head()
    # A head of release 0.1.0 names its encoder as it was typed.
    if head.encoder == encoder.identity() or (own and located(head.encoder) == encoder.model):
        return head
    raise MemsiftError(
        f"{own or 'The shipped head'} was fitted on the encoder {head.encoder}, not {encoder.model}. "
        "Run `memsift train` again, or unset scorer.head."
    )
