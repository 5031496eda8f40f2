"""Brings the rules, the label scores and the extractor's verdict together: one outcome for every sentence."""

import polars as pl

from memsift.transforms.guards.decision import GateOptions, decide
from memsift.transforms.secrets.masking import SecretOptions, holds_secret

SENTENCE = ("message_id", "sentence")


def apply_gate(scored: pl.DataFrame, gate: GateOptions) -> pl.DataFrame:
    """The label guards' verdict on measured sentences, which may be stored decisions made under other thresholds."""
    return decide(scored.with_columns(reason="rule_reason", detail="rule_detail"), gate)


def screen_secrets(drafts: pl.DataFrame, secrets: SecretOptions) -> pl.DataFrame:
    """Blank and reject a draft that holds a secret, since joining and rewriting can put one together."""
    leaks = pl.col("leaks")
    return (
        drafts.with_columns(leaks=holds_secret(pl.col("text"), secrets, wide=True))
        .with_columns(
            pl.when(~leaks).then(pl.col("text", "claim", "subjects")),
            reason=pl.when(leaks).then(pl.lit("secret")).otherwise("reason"),
            detail=pl.when(leaks).then(pl.lit("The extracted text held a secret")).otherwise("detail"),
        )
        .drop("leaks")
    )


def settle(gated: pl.DataFrame, drafts: pl.DataFrame, min_confidence: float) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The decisions, and the drafts with `accepted` set. `gated` comes from `apply_gate`."""
    confidence = pl.col("confidence")
    weak = pl.col("reason").is_null() & (confidence < pl.lit(min_confidence, pl.Float32)) & ~pl.col("trusted")
    too_low = pl.format(f"Confidence too low ({{}}, minimum {min_confidence})", confidence.cast(pl.Float64).round(2))
    judged = drafts.join(
        gated.select(*SENTENCE, passed=pl.col("reason").is_null()), on=SENTENCE, how="left", maintain_order="left"
    ).with_columns(
        accepted=pl.col("passed").fill_null(False) & pl.col("reason").is_null() & ~weak,
        why=pl.when(weak).then(pl.lit("low_confidence")).otherwise("reason"),
        why_detail=pl.when(weak).then(too_low).otherwise("detail"),
    )
    best = judged.sort("accepted", "confidence", nulls_last=False).unique(SENTENCE, keep="last")

    by_rules = pl.when(pl.col("rule_reason").is_not_null()).then(pl.lit("rules"))
    stage = by_rules.when(pl.col("reason").is_not_null()).then(pl.lit("labels"))
    kept = pl.col("accepted").fill_null(False)
    decisions = (
        gated.drop("confidence", strict=False)
        .join(
            best.select(*SENTENCE, "accepted", "why", "why_detail", "confidence"),
            on=SENTENCE,
            how="left",
            maintain_order="left",
        )
        .with_columns(
            outcome=pl.when(kept).then(pl.lit("kept")).otherwise(pl.lit("dropped")),
            stage=stage.when(~kept).then(pl.lit("extraction")),
            reason=pl.when(kept).then(pl.lit("accepted")).otherwise(pl.coalesce("reason", "why", pl.lit("no_memory"))),
            detail=pl.when(kept)
            .then(pl.lit("Became a memory"))
            .otherwise(pl.coalesce("detail", "why_detail", pl.lit("The extractor found no memory in it"))),
        )
    )
    # A joined fragment shares the fate of the sentence that it continues.
    head = pl.when(~pl.col("continues")).then(pl.int_range(pl.len())).forward_fill()
    shared = pl.col("outcome", "stage", "reason", "detail", "confidence").gather(head)
    return decisions.with_columns(shared).drop("accepted", "why", "why_detail"), judged.drop(
        "passed", "why", "why_detail"
    )
