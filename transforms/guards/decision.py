"""The label guards: from a sentence's label scores and the settings to its outcome."""

import polars as pl

from memsift.transforms.options import Options, Share
from memsift.transforms.schemas import NEGATIVE_LABELS, POSITIVE_LABELS

# Tried in this order; each is a column of scores, a setting and a reason code.
LABEL_GUARDS = (*NEGATIVE_LABELS, "repetition")
FULL_LENGTH = 50  # characters from which the whole of min_score applies
SHORTEST_SHARE = 0.8  # of min_score, which the dynamic threshold falls to for the shortest text


class GateOptions(Options):
    """Which scores make a sentence worth remembering."""

    enabled: bool = True
    """Judge sentences. If not, all that people typed is lasting. Secrets and opt-outs are kept out either way."""
    min_worth: Share = 0.4
    """A memory is lasting from this score."""
    min_storable: Share = 0.06
    """What is not lasting is kept as a detail from this score."""
    lasting_only: bool = False
    """Store no details, except text in other languages, which cannot be judged."""
    min_score: Share = 0.75
    """Reject a sentence whose best category scores under this."""
    dynamic: bool = True
    """Lower min_score by up to a fifth for text under 50 characters."""
    active_from: Share = 0.5
    """A label counts towards its category from this score."""
    phatic: Share = 0.80
    """Reject greetings, thanks and small talk from this score."""
    filler: Share = 0.85
    """Reject hesitation and noise from this score."""
    acknowledgment: Share = 0.90
    """Reject bare agreement and receipt from this score."""
    repetition: Share = 0.85
    """Reject an echo of what was just said from this score."""


def decide(scored: pl.DataFrame, options: GateOptions) -> pl.DataFrame:
    """Add `score_<category>`, `score` and `threshold`, and give a `reason` and `detail` to what a label guard rejects.

    `threshold` is the minimum that `score` was held to, and null for a sentence that is not judged by its labels.
    """
    categories = {f"score_{name}": _category(labels, options.active_from) for name, labels in POSITIVE_LABELS.items()}
    judged = pl.col("reason").is_null() & pl.col("english") & ~pl.col("trusted") & options.enabled
    score, threshold = pl.col("score"), pl.col("threshold")

    verdicts = []
    for label in LABEL_GUARDS:
        limit = pl.lit(getattr(options, label), pl.Float32)
        detail = pl.format(f"Scored {{}} as {label} (rejected from {{}})", _shown(pl.col(label)), _shown(limit))
        verdicts.append((pl.col(label) >= limit, label, detail))
    too_low = pl.format("Score too low ({}, minimum {})", _shown(score), _shown(threshold))
    verdicts.append(((score < threshold) & ~pl.col("asked_for"), "low_score", too_low))

    applies = threshold.is_not_null()
    return (
        scored.with_columns(**categories)
        .with_columns(score=pl.max_horizontal(*categories), threshold=pl.when(judged).then(_threshold(options)))
        .with_columns(
            reason=pl.coalesce("reason", *(pl.when(applies & hit).then(pl.lit(code)) for hit, code, _ in verdicts)),
            detail=pl.coalesce("detail", *(pl.when(applies & hit).then(detail) for hit, _, detail in verdicts)),
        )
    )


def _category(labels: tuple[str, ...], active_from: float) -> pl.Expr:
    """The mean of the two best active labels, the one active label, or 0 with none; null for an unscored row."""
    ranked = pl.concat_arr(labels).arr.sort(descending=True)
    best, second = ranked.arr.get(0), ranked.arr.get(1)
    active = pl.lit(active_from, pl.Float32)
    mean = pl.when(second >= active).then((best + second) / 2).when(best >= active).then(best).when(best < active)
    return mean.then(0).round(4).cast(pl.Float32)


def _threshold(options: GateOptions) -> pl.Expr:
    """Short text carries less evidence, so less is asked of it."""
    fullness = (pl.col("statement").str.len_chars() / FULL_LENGTH).clip(upper_bound=1)
    share = SHORTEST_SHARE + (1 - SHORTEST_SHARE) * fullness if options.dynamic else pl.lit(1.0)
    return (options.min_score * share).round(4).cast(pl.Float32)


def _shown(score: pl.Expr) -> pl.Expr:
    return score.cast(pl.Float64).round(4)
