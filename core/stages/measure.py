"""Splitting, rules, embeddings and label scores: all that is measured of a sentence before anything is decided."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import polars as pl

from memsift.models.encoder import EncoderOptions, Vectors, load_encoder
from memsift.models.scorer import load_scorer, scorer_identity
from memsift.settings import Settings, fingerprint
from memsift.store.cache import Cache
from memsift.transforms.guards.echo import repetition
from memsift.transforms.guards.language import is_english
from memsift.transforms.guards.rules import apply_rules
from memsift.transforms.schemas import LABELS, MESSAGES
from memsift.transforms.sentences.splitting import split_sentences

# Caches whose keys are digests of sentences.
SENTENCE_CACHES = ("vectors", "scores")
ENCODE_AT_ONCE = 4096


def embed(
    root: Path, texts: pl.Series, encoder: EncoderOptions, advance: Callable[[float], None] = lambda share: None
) -> Vectors:
    """A vector for each text. The encoder is loaded only if one is not cached. `advance` gets the share done."""

    def encode(unknown: list[str]) -> pl.Series:
        model, blocks = load_encoder(encoder), []
        for start in range(0, max(len(unknown), 1), ENCODE_AT_ONCE):
            advance(start / max(len(unknown), 1))
            # Half precision halves the cache; a fresh vector is rounded too, so that it equals a cached one.
            blocks.append(model.encode(unknown[start : start + ENCODE_AT_ONCE]).astype(np.float16).view(np.int16))
        return pl.Series(np.concatenate(blocks))

    cached = Cache(root, f"vectors-{fingerprint(encoder.resolved())}").through(texts, encode)
    return cached.to_numpy().view(np.float16).astype(np.float32)


def guard(messages: pl.DataFrame, settings: Settings) -> pl.DataFrame:
    """Sentences with the rules' verdict and their language. It needs no model."""
    sentences = split_sentences(messages.select(*MESSAGES), settings.sentences)
    return apply_rules(sentences, settings.rules, enabled=settings.gate.enabled).with_columns(
        rule_reason="reason",
        rule_detail="detail",
        english=is_english(pl.when(pl.col("reason").is_null()).then("statement")).fill_null(True),
    )


def score(
    root: Path, guarded: pl.DataFrame, settings: Settings, advance: Callable[[float], None] = lambda share: None
) -> pl.DataFrame:
    """Add the label scores of the sentences that passed the rules."""
    passed = pl.col("reason").is_null()
    rows = guarded.select(passed.arg_true()).to_series().to_numpy()
    labels = np.full((guarded.height, len(LABELS)), np.nan, dtype=np.float32)
    echoes = pl.repeat(None, guarded.height, dtype=pl.Float32, eager=True)
    if len(rows):
        statements = guarded["statement"].gather(rows)
        embedded = embed(root, statements, settings.encoder, advance)
        labels[rows] = _label_scores(root, statements, embedded, settings)
        vectors = np.zeros((guarded.height, embedded.shape[1]), dtype=np.float32)
        vectors[rows] = embedded
        echoes = repetition(guarded, vectors)
    scored = guarded.hstack(pl.DataFrame(labels, LABELS, orient="row")).with_columns(repetition=echoes)
    return scored.with_columns(pl.when(passed & pl.col("english")).then(pl.col(*LABELS, "repetition")))


def _label_scores(root: Path, statements: pl.Series, vectors: Vectors, settings: Settings) -> Vectors:
    texts = statements.to_list()
    if settings.scorer.backend == "head":  # one matrix product, which is cheaper than a look-up
        return load_scorer(settings.scorer, settings.encoder).score(texts, vectors)
    row = {text: number for number, text in enumerate(texts)}

    def compute(unknown: list[str]) -> pl.Series:
        scorer = load_scorer(settings.scorer, settings.encoder)
        return pl.Series(scorer.score(unknown, vectors[[row[text] for text in unknown]]))

    model = fingerprint(scorer_identity(settings.scorer), settings.encoder.resolved())
    return Cache(root, f"scores-{model}").through(statements, compute).to_numpy()
