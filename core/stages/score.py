"""The stage that runs the models over sentences. It keeps their scores, and holds them to no threshold."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import polars as pl

from memsift.models import appraiser, selector
from memsift.models.adapter import adapter_digest, read_adapter
from memsift.models.encoder import PIECE_CHARS, EncoderOptions, Vectors, load_encoder
from memsift.models.leaning import SCORES, leant
from memsift.models.scorer import load_head, load_scorer, scorer_identity
from memsift.settings import Settings, fingerprint
from memsift.store.cache import Cache
from memsift.transforms.english.tags import MARKS, TAGS
from memsift.transforms.guards.context import surroundings
from memsift.transforms.guards.echo import repetition
from memsift.transforms.guards.opt_out import opted_out, withhold
from memsift.transforms.guards.selection import APPRAISED_FROM, selection, vouched_for, without_unannounced_fiction
from memsift.transforms.ids import digest
from memsift.transforms.outcomes import SENTENCE
from memsift.transforms.schemas import LABELS

# Caches whose keys are digests of sentences.
SENTENCE_CACHES = ("vectors", "scores", "readings", "appraisals")
ENCODE_AT_ONCE = 4096


def embed(
    root: Path,
    texts: pl.Series,
    encoder: EncoderOptions,
    advance: Callable[[float], None] = lambda share: None,
    *,
    prompt: str = "",
) -> Vectors:
    """A vector for each text. The encoder is loaded only if one is not cached. `advance` gets the share done."""

    def encode(unknown: list[str]) -> pl.Series:
        model, blocks = load_encoder(encoder), []
        for start in range(0, max(len(unknown), 1), ENCODE_AT_ONCE):
            advance(start / max(len(unknown), 1))
            block = [prompt + text for text in unknown[start : start + ENCODE_AT_ONCE]]
            # Half precision halves the cache; a fresh vector is rounded too, so that it equals a cached one.
            blocks.append(model.encode(block).astype(np.float16).view(np.int16))
        return pl.Series(np.concatenate(blocks))

    cached = _vectors(root, encoder, prompt).through(texts, encode)
    return cached.to_numpy().view(np.float16).astype(np.float32)


def base_encoder(settings: Settings) -> EncoderOptions:
    """The encoder that the shipped models were fitted with. By default it is also the one that search uses."""
    return EncoderOptions(model=read_adapter(selector.SELECTOR).source(settings.encoder.model), runtime="onnx")


def label_encoder(settings: Settings) -> EncoderOptions:
    """The encoder whose vectors the label scorer reads. Only a team's own head is fitted on another than the base."""
    base = base_encoder(settings)
    return settings.encoder if settings.scorer.head or settings.encoder.identity() == base.identity() else base


def readings(
    root: Path, texts: pl.Series, settings: Settings, advance: Callable[[float], None] = lambda share: None
) -> pl.Series:
    """The selector's reading of each text. The same pass gives the base encoder's vectors, which are cached too."""

    def read(unknown: list[str]) -> pl.Series:
        blocks = []
        for start in range(0, len(unknown), ENCODE_AT_ONCE):
            advance(start / len(unknown))
            block = unknown[start : start + ENCODE_AT_ONCE]
            found, vectors = selector.read(block, settings.encoder.model)
            rows = pl.DataFrame({"text": block, "value": vectors.astype(np.float16).view(np.int16)})
            whole = rows.filter(pl.col("text").str.len_chars() < PIECE_CHARS)
            _vectors(root, base_encoder(settings)).put(whole.select(key=digest("text"), value="value"))
            blocks.append(found)
        return pl.concat(blocks)

    if texts.is_empty():
        return pl.Series(dtype=pl.Struct({"gist": pl.Int16, "tags": TAGS}))
    return Cache(root, f"readings-{fingerprint(adapter_digest(selector.SELECTOR), MARKS)}").through(texts, read)


def appraisals(root: Path, texts: pl.Series, settings: Settings) -> pl.Series:
    """The appraiser's reading of each text."""
    if texts.is_empty():
        return pl.Series(dtype=appraiser.APPRAISAL)
    cache = Cache(root, f"appraisals-{fingerprint(adapter_digest(appraiser.APPRAISER), appraiser.ORPHAN_FROM)}")
    return cache.through(texts, lambda unknown: appraiser.appraise(unknown, settings.encoder.model))


def score(
    root: Path,
    guarded: pl.DataFrame,
    settings: Settings,
    advance: Callable[[float], None] = lambda share: None,
    *,
    added: bool = False,
) -> pl.DataFrame:
    """Add the label scores and the selector's, and withhold what speakers opted out of. `added` text came by hand."""
    around = surroundings(guarded)
    gists = readings(root, around["read"].drop_nulls(), settings, advance).struct.field("gist")
    weights = around.select(SENTENCE).hstack(selector.weigh(gists, around))
    weights = weights.hstack(around["read", "setting"]).filter(around["read"].is_not_null() & ~around["by_assistant"])
    weighed = guarded.with_columns(replies=pl.col("question").is_not_null(), added=added)
    weighed = weighed.drop("question", "detail").join(weights, on=SENTENCE, how="left", maintain_order="left")
    weighed = _with_appraisals(root, without_unannounced_fiction(weighed), settings)
    labelled = _with_labels(root, guarded, settings)
    if settings.scorer.backend == "head" and not settings.scorer.head:  # a team's own head has the last word
        fact = pl.col("fact")
        labelled = labelled.with_columns(
            pl.when(fact.is_not_null()).then(pl.max_horizontal(fact, vouched_for(weighed)))
        )
    selected = labelled.hstack(selection(weighed, enabled=settings.gate.enabled))
    return withhold(_with_leaning(root, selected, settings), opted_out(weighed))


def _with_appraisals(root: Path, weights: pl.DataFrame, settings: Settings) -> pl.DataFrame:
    """With the appraiser's `lasting_odds`, which are null where the selector is sure of junk."""
    doubtful = pl.col("lasting") >= APPRAISED_FROM
    texts = weights.filter(doubtful)["read"].unique()
    found = pl.DataFrame({"read": texts, "lasting_odds": appraisals(root, texts, settings).struct.field("odds")})
    weights = weights.join(found, on="read", how="left", maintain_order="left")
    return weights.with_columns(pl.when(doubtful).then(pl.col("lasting_odds").arr.get("setting")))


def _with_leaning(root: Path, scored: pl.DataFrame, settings: Settings) -> pl.DataFrame:
    """The selector's scores as a team's own head corrects them."""
    rows = scored.select((pl.col("worth").is_not_null() & pl.col("reason").is_null()).arg_true()).to_series()
    if not settings.scorer.head or rows.is_empty():
        return scored
    head = load_head(settings.scorer.head, settings.encoder)
    vectors = embed(root, scored["statement"].gather(rows), settings.encoder)
    for name, weights in zip(SCORES, (head.worth_weights, head.storable_weights), strict=True):
        if weights is not None:
            corrected = leant(scored[name].gather(rows).to_numpy(), vectors, weights).round(3)
            scored = scored.with_columns(scored[name].clone().scatter(rows, pl.Series(corrected, dtype=pl.Float32)))
    return scored.with_columns(storable=pl.max_horizontal(SCORES))


def _vectors(root: Path, encoder: EncoderOptions, prompt: str = "") -> Cache:
    """The prompt is in the name and not in the keys, by which forgetting finds a sentence."""
    return Cache(root, f"vectors-{fingerprint(encoder.resolved(), *filter(None, [prompt]))}")


def _with_labels(root: Path, guarded: pl.DataFrame, settings: Settings) -> pl.DataFrame:
    passed = pl.col("reason").is_null()
    rows = guarded.select(passed.arg_true()).to_series().to_numpy()
    labels = np.full((guarded.height, len(LABELS)), np.nan, dtype=np.float32)
    echoes = pl.repeat(None, guarded.height, dtype=pl.Float32, eager=True)
    if len(rows):
        statements = guarded["statement"].gather(rows)
        embedded = embed(root, statements, label_encoder(settings))
        labels[rows] = _label_scores(root, statements, embedded, settings)
        vectors = np.zeros((guarded.height, embedded.shape[1]), dtype=np.float32)
        vectors[rows] = embedded
        echoes = repetition(guarded, vectors)
    scored = guarded.hstack(pl.DataFrame(labels, LABELS, orient="row")).with_columns(repetition=echoes)
    return scored.with_columns(pl.when(passed & pl.col("english")).then(pl.col(*LABELS, "repetition")))


def _label_scores(root: Path, statements: pl.Series, vectors: Vectors, settings: Settings) -> Vectors:
    texts = statements.to_list()
    if settings.scorer.backend == "head":  # one matrix product, which is cheaper than a look-up
        return load_scorer(settings.scorer, label_encoder(settings)).score(texts, vectors)
    row = {text: number for number, text in enumerate(texts)}

    def compute(unknown: list[str]) -> pl.Series:
        scorer = load_scorer(settings.scorer, label_encoder(settings))
        return pl.Series(scorer.score(unknown, vectors[[row[text] for text in unknown]]))

    model = fingerprint(scorer_identity(settings.scorer), settings.encoder.resolved())
    return Cache(root, f"scores-{model}").through(statements, compute).to_numpy()
