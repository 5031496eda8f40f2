"""Brings the rules, the label scores, the selector's scores and the drafts together: one outcome for every sentence."""

import polars as pl

from memsift.transforms.guards.decision import GateOptions, decide
from memsift.transforms.guards.selection import DETAILS
from memsift.transforms.secrets.masking import SecretOptions, holds_secret

SENTENCE = ("message_id", "sentence")


def apply_gate(scored: pl.DataFrame, gate: GateOptions) -> pl.DataFrame:
    """The label guards' verdict on measured sentences, which may be stored decisions made under other thresholds."""
    return decide(scored.with_columns(reason="rule_reason", detail="rule_detail"), gate)


def screen_secrets(drafts: pl.DataFrame, secrets: SecretOptions) -> pl.DataFrame:
    """Blank and reject a draft that holds a secret, since joining and rewriting can put one together."""
    leaks = pl.col("leaks")
    return (
        drafts.with_columns(leaks=holds_secret(pl.col("text"), secrets))
        .with_columns(
            pl.when(~leaks).then(pl.col("^(text|claim|embedded|subjects|people|topics|particulars|gist|as_own)$")),
            reason=pl.when(leaks).then(pl.lit("secret")).otherwise("reason"),
            detail=pl.when(leaks).then(pl.lit("The extracted text held a secret")).otherwise("detail"),
        )
        .drop("leaks")
    )


def settle(
    gated: pl.DataFrame, drafts: pl.DataFrame, gate: GateOptions, min_confidence: float
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The decisions, and the drafts with `tier` and `accepted` set. `gated` comes from `apply_gate`."""
    judged = _judged(drafts, gated, gate, min_confidence)
    best = judged.sort("kept", "tier", "confidence", nulls_last=False).unique(SENTENCE, keep="last")
    verdict = ("kept", "why", "why_detail", "why_stage")

    by_rules = pl.when(pl.col("rule_reason").is_not_null()).then(pl.lit("rules"))
    stage = by_rules.when(pl.col("reason").is_not_null()).then(pl.lit("labels"))
    kept = pl.col("kept").fill_null(False)
    decisions = (
        gated.drop("confidence", "tier", strict=False)
        .join(best.select(*SENTENCE, *verdict, "confidence", "tier"), on=SENTENCE, how="left", maintain_order="left")
        .with_columns(
            outcome=pl.when(kept).then(pl.lit("kept")).otherwise(pl.lit("dropped")),
            stage=pl.when(~kept).then(stage.otherwise(pl.col("why_stage").fill_null("extraction"))),
            reason=pl.when(kept).then(pl.lit("accepted")).otherwise(pl.coalesce("reason", "why", pl.lit("no_memory"))),
            detail=pl.when(kept)
            .then(pl.coalesce(pl.when(pl.col("why") == "comment").then("why_detail"), pl.lit("Became a memory")))
            .otherwise(pl.coalesce("detail", "why_detail", pl.lit("The extractor found no memory in it"))),
        )
    )
    # A joined fragment shares the fate of the sentence that it continues.
    head = pl.when(~pl.col("continues")).then(pl.int_range(pl.len())).forward_fill()
    shared = pl.col("outcome", "stage", "reason", "detail", "confidence", "tier").gather(head)
    return decisions.with_columns(shared).drop(verdict), judged.drop(verdict)


def _judged(drafts: pl.DataFrame, gated: pl.DataFrame, gate: GateOptions, min_confidence: float) -> pl.DataFrame:
    """Add `tier` and `accepted`, and for the rest `why` not. What is joined to an accepted draft is `kept` with it."""

    def reaches(score: str, least: float) -> pl.Expr:
        return pl.col(score) >= pl.lit(least, pl.Float32)

    def shown(score: str) -> pl.Expr:
        return pl.col(score).cast(pl.Float64).round(3)

    exempt = pl.col("trusted") | pl.col("asked_for") | (not gate.enabled)
    lasting = exempt | (reaches("worth", gate.min_worth) & ~pl.col("leans")).fill_null(False)
    storable = lasting | reaches("storable", gate.min_storable).fill_null(True)
    described = pl.col("looks_like").replace_strict(DETAILS, default=None, return_dtype=pl.String)
    selected = (
        (
            ~storable,
            pl.col("looks_like"),
            pl.format(f"{{}} (storable {{}}, minimum {gate.min_storable})", described, shown("storable")),
        ),
        (
            ~lasting & pl.col("worth").is_not_null() & gate.lasting_only,
            pl.lit("not_lasting"),
            pl.lit(DETAILS["not_lasting"]),
        ),
    )
    weak = ~reaches("confidence", min_confidence) & ~pl.col("trusted")
    reason, why = pl.col("reason"), pl.col("why")
    sentences = gated.select(*SENTENCE, "looks_like", "barred", passed=reason.is_null())
    judged = drafts.join(sentences, on=SENTENCE, how="left", maintain_order="left").with_columns(
        why=pl.coalesce(
            reason,
            *(pl.when(hit).then(code) for hit, code, _ in selected),
            pl.when(weak).then(pl.lit("low_confidence")),
        ),
        why_detail=pl.coalesce(
            "detail",
            reason.replace_strict(DETAILS, default=None, return_dtype=pl.String),
            *(pl.when(hit).then(detail) for hit, _, detail in selected),
            pl.format(f"Confidence too low ({{}}, minimum {min_confidence})", shown("confidence")),
        ),
        why_stage=pl.when(
            (reason == pl.col("barred")) | (reason.is_null() & pl.any_horizontal(hit for hit, _, _ in selected))
        ).then(pl.lit("selection")),
    )
    tier = pl.when(lasting).then(pl.lit("lasting")).otherwise(pl.lit("detail"))
    judged = judged.with_columns(tier=pl.when(pl.col("passed") & why.is_null()).then(tier))
    heads = judged.drop_nulls(["continued", "tier"]).select(pl.col("continued").struct.unnest(), head_tier="tier")
    joined = pl.col("head_tier").is_not_null()
    return (
        judged.join(heads, on=SENTENCE, how="left", maintain_order="left")
        .with_columns(
            accepted=pl.col("tier").is_not_null() & ~joined,
            kept=pl.col("tier").is_not_null() | joined,
            tier=pl.coalesce("head_tier", "tier"),
            why=pl.when(joined).then(pl.lit("comment")).otherwise(why),
            why_detail=pl.when(joined).then(pl.lit(DETAILS["comment"])).otherwise("why_detail"),
        )
        .drop("head_tier", "passed", "looks_like", "barred")
    )
